// Compresses a picture's range by Reinhard's operator with a white point, and encodes it as sRGB.
float3 to_srgb(float3 linear)
{
    return select(1.055f * powr(linear, (float3)(1.0f / 2.4f)) - 0.055f, 12.92f * linear, linear <= 0.0031308f);
}

__kernel void tone_map(__read_only image2d_t radiance, __write_only image2d_t display, float exposure, float white)
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float4 in = read_imagef(radiance, pixel);
    float3 colour = exposure * in.xyz;
    float luminance = dot(colour, (float3)(0.2126f, 0.7152f, 0.0722f));
    colour *= (1.0f + luminance / (white * white)) / (1.0f + luminance);
    write_imagef(display, pixel, (float4)(to_srgb(fmin(colour, 1.0f)), in.w));
}
