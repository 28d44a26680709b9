// Resizes a picture with Catmull and Rom's spline over 4 by 4 pixels.
float4 spline(const float4 p[4], float t)
{
    float4 cubic = 3.0f * (p[1] - p[2]) + p[3] - p[0];
    float4 square = 2.0f * p[0] - 5.0f * p[1] + 4.0f * p[2] - p[3];
    return p[1] + 0.5f * t * (p[2] - p[0] + t * (square + t * cubic));
}

__kernel void bicubic_resize(__read_only image2d_t in, __write_only image2d_t out)
{
    const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 scale = convert_float2(get_image_dim(in)) / convert_float2(get_image_dim(out));
    float2 source = (convert_float2(pixel) + 0.5f) * scale - 0.5f;
    float2 whole = floor(source), part = source - whole;
    float4 rows[4];
    for (int j = 0; j < 4; j++) {
        float4 taps[4];
        for (int i = 0; i < 4; i++)
            taps[i] = read_imagef(in, edge, convert_int2(whole) + (int2)(i - 1, j - 1));
        rows[j] = spline(taps, part.x);
    }
    write_imagef(out, pixel, spline(rows, part.y));
}
