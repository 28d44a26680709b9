// Grades colours through a three-dimensional table, with trilinear sampling.
__constant sampler_t trilinear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

__kernel void colour_table(__global const uchar4 *pixels, __read_only image3d_t table,
                           __global half *graded, float strength)
{
    size_t i = get_global_id(0);
    float4 colour = convert_float4(pixels[i]) / 255.0f;
    float4 place = (float4)(colour.xyz * (get_image_width(table) - 1) + 0.5f, 0.0f);
    colour.xyz = mix(colour.xyz, read_imagef(table, trilinear, place).xyz, strength);
    vstore_half4(colour, i, graded);
}
