// Converts a frame from NV12 to RGBA by BT.601, a block of 2 by 2 pixels a work-item.
uchar4 pixel(uchar luma, float2 chroma)
{
    float y = 1.164f * (luma - 16);
    float4 rgba = (float4)(y + 1.596f * chroma.y, y - 0.392f * chroma.x - 0.813f * chroma.y, y + 2.017f * chroma.x, 255.0f);
    return convert_uchar4_sat_rte(rgba);
}

__kernel void nv12_to_rgba(__global const uchar *luma, __global const uchar2 *chroma,
                           __global uchar4 *rgba, int width)
{
    int x = get_global_id(0), y = get_global_id(1);
    float2 colour = convert_float2(chroma[y * (width / 2) + x]) - 128.0f;
    int top = 2 * y * width + 2 * x, bottom = top + width;
    rgba[top] = pixel(luma[top], colour);
    rgba[top + 1] = pixel(luma[top + 1], colour);
    rgba[bottom] = pixel(luma[bottom], colour);
    rgba[bottom + 1] = pixel(luma[bottom + 1], colour);
}
