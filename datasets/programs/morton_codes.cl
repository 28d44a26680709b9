// The 63-bit Morton code of each point of the unit cube, as the first step in building a tree.
ulong every_third_bit(uint coordinate)
{
    ulong x = coordinate & 0x1fffff;
    x = (x | x << 32) & 0x001f00000000ffffUL;
    x = (x | x << 16) & 0x001f0000ff0000ffUL;
    x = (x | x << 8) & 0x100f00f00f00f00fUL;
    x = (x | x << 4) & 0x10c30c30c30c30c3UL;
    return (x | x << 2) & 0x1249249249249249UL;
}

__kernel void morton_codes(__global const float *points, __global ulong *codes, uint count)
{
    for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
        uint3 cell = min(convert_uint3_sat(vload3(i, points) * 0x1p21f), (uint3)(0x1fffff));
        codes[i] = every_third_bit(cell.x) | every_third_bit(cell.y) << 1 | every_third_bit(cell.z) << 2;
    }
}
