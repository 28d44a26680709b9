// Shares the names of a struct and a kernel with first.cl, but not their types.

typedef struct { int count; } item;

kernel void func(global item *items) { items[get_global_id(0)].count += get_global_id(0); }

kernel void second(float a, global const float *x, global float *y)
{
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}
