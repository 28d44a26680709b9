// An edge-preserving blur: neighbours count for less the farther they are in
// position and in brightness.
__kernel void bilateral(__global const float *in, __global float *out, int width, int height,
                        int radius, float space_falloff, float range_falloff)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float centre = in[y * width + x];
    float sum = 0.0f, total = 0.0f;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            float other = in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
            float step = other - centre;
            float weight = native_exp(-space_falloff * (dx * dx + dy * dy) - range_falloff * step * step);
            sum += weight * other;
            total += weight;
        }
    out[y * width + x] = sum / total;
}
