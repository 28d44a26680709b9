// Every kernel takes a side, and two buffers of side * side elements.
#define AT int i = get_global_id(0), j = get_global_id(1), at = j * n + i

kernel void scale(int n, global const float *x, global float *y)
{
    AT;
    y[at] += 2 * x[at];
}

kernel void stencil(int n, global const float *x, global float *y)
{
    AT;
    if (i > 0 && j > 0 && i < n - 1 && j < n - 1)
        y[at] = x[at - 1] + x[at + 1] + x[at - n] + x[at + n];
}

kernel void square(int n, global const float *x, global float *y)
{
    AT;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += x[j * n + k] * x[k * n + i];
    y[at] = sum;
}

kernel void recurrence(int n, global const float *x, global float *y)
{
    AT;
    float v = x[at];
    for (int k = 0; k < 48; k++)
        v = 3.5f * v * (1 - v);
    y[at] = v;
}

kernel void histogram(int n, global const uint *x, global uint *y)
{
    AT;
    atomic_inc(&y[x[at] % 16]);
}

kernel void prints(int n, global const float *x, global float *y)
{
    AT;
    y[at] = x[at];
    if (n < 0)
        printf("one device");
}
