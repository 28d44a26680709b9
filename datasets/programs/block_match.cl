// Motion estimation: for each block of 8 by 8 pixels, the shift into the previous frame
// with the least sum of absolute differences. A candidate is dropped once it cannot win.
#define BLOCK 8

int row_difference(__global const uchar *a, __global const uchar *b)
{
    ushort8 d = convert_ushort8(abs_diff(vload8(0, a), vload8(0, b)));
    ushort4 pairs = d.lo + d.hi;
    return pairs.x + pairs.y + pairs.z + pairs.w;
}

__kernel void block_match(__global const uchar *current, __global const uchar *previous,
                          __global short4 *motion, int width, int height, int reach)
{
    int left = get_global_id(0) * BLOCK, top = get_global_id(1) * BLOCK;
    short4 best = (short4)(0, 0, SHRT_MAX, 0);
    for (int y = max(top - reach, 0); y <= min(top + reach, height - BLOCK); y++)
        for (int x = max(left - reach, 0); x <= min(left + reach, width - BLOCK); x++) {
            int sum = 0;
            for (int row = 0; row < BLOCK && sum < best.z; row++)
                sum += row_difference(current + (top + row) * width + left, previous + (y + row) * width + x);
            if (sum < best.z)
                best.xyz = (short3)((short)(x - left), (short)(y - top), (short)sum);
        }
    motion[get_global_id(1) * (width / BLOCK) + get_global_id(0)] = best;
}
