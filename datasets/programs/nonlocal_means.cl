// Denoises by averaging the pixels within a window of 7 by 7, each weighted by how like
// its patch of 3 by 3 is to the centre's. The image has a border of four.
#define SEARCH 3
#define BORDER (SEARCH + 1)

float patch_distance(__global const float *a, __global const float *b, int pitch)
{
    float sum = 0.0f;
    for (int row = -pitch; row <= pitch; row += pitch) {
        float3 d = vload3(0, a + row - 1) - vload3(0, b + row - 1);
        sum += dot(d, d);
    }
    return sum / 9.0f;
}

__kernel void nonlocal_means(__global const float *noisy, __global float *clean, int side, float noise)
{
    int x = get_global_id(0), y = get_global_id(1);
    int pitch = side + 2 * BORDER;
    __global const float *centre = noisy + (y + BORDER) * pitch + x + BORDER;
    float sum = 0.0f, total = 0.0f;
    for (int dy = -SEARCH; dy <= SEARCH; dy++)
        for (int dx = -SEARCH; dx <= SEARCH; dx++) {
            __global const float *other = centre + dy * pitch + dx;
            float weight = exp(-fdim(patch_distance(centre, other, pitch), 2.0f * noise * noise) / (noise * noise));
            sum += weight * *other;
            total += weight;
        }
    clean[y * side + x] = sum / total;
}
