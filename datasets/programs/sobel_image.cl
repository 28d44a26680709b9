// The strength of the edges in a picture's brightness, by Sobel's operator.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

float brightness(__read_only image2d_t picture, int x, int y)
{
    return dot(read_imagef(picture, nearest, (int2)(x, y)).xyz, (float3)(0.2126f, 0.7152f, 0.0722f));
}

__kernel void sobel_image(__read_only image2d_t picture, __write_only image2d_t edges)
{
    int x = get_global_id(0), y = get_global_id(1);
    float2 gradient = 0.0f;
    for (int k = -1; k <= 1; k++) {
        float weight = k == 0 ? 2.0f : 1.0f;
        gradient.x += weight * (brightness(picture, x + 1, y + k) - brightness(picture, x - 1, y + k));
        gradient.y += weight * (brightness(picture, x + k, y + 1) - brightness(picture, x + k, y - 1));
    }
    write_imagef(edges, (int2)(x, y), (float4)(length(gradient)));
}
