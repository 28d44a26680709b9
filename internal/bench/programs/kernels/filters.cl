// Filters on images of four bytes a pixel. Their arithmetic is exact on any device.

constant sampler_t clamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

#define HERE ((int2)(get_global_id(0), get_global_id(1)))
#define AT(image, dx, dy) convert_int4(read_imageui(image, clamped, HERE + (int2)(dx, dy)))
#define PUT(image, value) write_imageui(image, HERE, convert_uint4(value))

kernel void blur_rows(read_only image2d_t in, write_only image2d_t out)
{
    PUT(out, (AT(in, -2, 0) + 4 * AT(in, -1, 0) + 6 * AT(in, 0, 0) + 4 * AT(in, 1, 0) + AT(in, 2, 0) + 8) >> 4);
}

kernel void blur_columns(read_only image2d_t in, write_only image2d_t out)
{
    PUT(out, (AT(in, 0, -2) + 4 * AT(in, 0, -1) + 6 * AT(in, 0, 0) + 4 * AT(in, 0, 1) + AT(in, 0, 2) + 8) >> 4);
}

kernel void sharpen(read_only image2d_t in, read_only image2d_t blurred, write_only image2d_t out)
{
    PUT(out, clamp(2 * AT(in, 0, 0) - AT(blurred, 0, 0), 0, 255));
}

// The mean of a pixel and of the middle of the range of its four neighbours.
kernel void despeckle(read_only image2d_t in, write_only image2d_t out)
{
    int4 left = AT(in, -1, 0), right = AT(in, 1, 0), up = AT(in, 0, -1), down = AT(in, 0, 1);
    int4 low = min(min(left, right), min(up, down)), high = max(max(left, right), max(up, down));
    PUT(out, (2 * AT(in, 0, 0) + low + high + 2) >> 2);
}
