// The length of a contour line in each cell of a grid, by marching squares. A saddle's
// crossings are joined in the order in which they are met.
kernel void contour_length(global const float *height, global float *lengths, int cells, float level)
{
    int x = get_global_id(0), y = get_global_id(1), found = 0;
    float2 start = 0;
    float sum = 0;
    for (int edge = 0; edge < 4; edge++) {
        int2 a = (int2)((edge + 1) >> 1 & 1, edge >> 1), b = (int2)(1 - a.y, a.x);
        float from = height[(y + a.y) * (cells + 1) + x + a.x] - level;
        float to = height[(y + b.y) * (cells + 1) + x + b.x] - level;
        if ((from < 0) == (to < 0))
            continue;
        float2 crossing = convert_float2(a) + convert_float2(b - a) * (from / (from - to));
        if (found++ & 1)
            sum += distance(start, crossing);
        start = crossing;
    }
    lengths[y * cells + x] = sum;
}
