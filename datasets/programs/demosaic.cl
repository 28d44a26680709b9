// Bilinear demosaicing of an RGGB sensor's samples. The raw image has a border of one.
__kernel void demosaic(__global const ushort *raw, __global ushort *rgb, int width)
{
    int x = get_global_id(0), y = get_global_id(1);
    int pitch = width + 2;
    __global const ushort *p = raw + (y + 1) * pitch + x + 1;
    uint across = p[-1] + p[1], down = p[-pitch] + p[pitch];
    uint corners = p[-pitch - 1] + p[-pitch + 1] + p[pitch - 1] + p[pitch + 1];
    uint3 colour; // times 4
    switch ((y & 1) << 1 | (x & 1)) {
    case 0:
        colour = (uint3)(4 * *p, across + down, corners);
        break;
    case 1:
        colour = (uint3)(2 * across, 4 * *p, 2 * down);
        break;
    case 2:
        colour = (uint3)(2 * down, 4 * *p, 2 * across);
        break;
    default:
        colour = (uint3)(corners, across + down, 4 * *p);
    }
    vstore3(convert_ushort3((colour + 2) / 4), y * width + x, rgb);
}
