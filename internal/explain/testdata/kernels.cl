typedef struct { int count; float total; } Cell;

kernel void blur(global const float *in, global float *out, constant float *weights, int2 size, int radius)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= size.x || y >= size.y)
        return;
    float sum = 0;
    for (int k = -radius; k <= radius; k++)
        sum += weights[k + radius] * in[mad24(y, size.x, clamp(x + k, 0, size.x - 1))];
    out[y * size.x + x] = sqrt(sum);
}

kernel void scatter(global const int *index, global const float *table, global float *out, global int *flag, global int *spare)
{
    int i = get_global_id(0);
    out[index[i]] = table[index[i]];
    if (index[i] == i)
        *flag = 1;
}

kernel void census(global const int *keys, global Cell *cells, global int *sums, global int *limits)
{
    int key = keys[get_global_id(0)];
    atomic_inc(&cells[key].count);
    atomic_add(sums + get_group_id(0), cells[key].total > 0);
    int old = atomic_min(limits, key);
    atomic_max(limits + 1, key);
}

kernel void append(global int *list, global int *length) { list[atomic_inc(length)] = get_global_id(0); }

kernel void peek(global int *best, global const int *values)
{
    if (values[get_global_id(0)] > *best)
        atomic_max(best, values[get_global_id(0)]);
}

kernel void copy(read_only image2d_t in, write_only image2d_t out)
{
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, p, read_imagef(in, p));
}

kernel void unbounded(global float *out, int pitch, float length)
{
    for (int k = 0; k < (int)length; k++)
        out[get_global_id(0) * pitch + k] = k;
}

kernel void total(global const float *parts, global float *sum)
{
    if (get_local_id(0) == 0)
        *sum = parts[0] + parts[1] + parts[2] + parts[3] + parts[4];
}

kernel void reflect(global const uchar *src, global uchar *dst, int step, int offset, int rows, int cols)
{
    int x = get_global_id(0) - 2, y = get_global_id(1) - 2;
    int column = clamp(min((int)abs(x), 2 * (cols - 1) - x), 0, cols - 1), row = clamp(min((int)abs(y), 2 * (rows - 1) - y), 0, rows - 1);
    for (int k = 0; k < 1; k++)
        if (x < cols && y + k < rows && get_global_id(0) >= 2 && get_global_id(1) >= 2 && step > 0)
            dst[(y + k) * step + x] = src[offset + row * step + column];
}

kernel void two_rows(global uchar *out, int rows, int pitch)
{
    int first = 2 * get_global_id(1);
    for (int y = first, end = min(rows, first + 2); y < end; y++)
        out[y * pitch + get_global_id(0)] = 1;
}
