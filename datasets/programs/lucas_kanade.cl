// Dense optical flow by least squares over a window of 5 by 5 pixels. A work-group
// first puts the gradients of its tile and of a rim around it in local memory.
#define TILE 16
#define RIM 2
#define SIDE (TILE + 2 * RIM)

float at(__global const float *image, int2 p, int2 size)
{
    p = clamp(p, (int2)(0), size - 1);
    return image[p.y * size.x + p.x];
}

__kernel void lucas_kanade(__global const float *first, __global const float *second,
                           __global float2 *flow, int2 size)
{
    __local float3 gradients[SIDE][SIDE];
    int lx = get_local_id(0), ly = get_local_id(1);
    int2 corner = (int2)(get_group_id(0), get_group_id(1)) * TILE - RIM;
    for (int y = ly; y < SIDE; y += TILE)
        for (int x = lx; x < SIDE; x += TILE) {
            int2 p = corner + (int2)(x, y);
            gradients[y][x] = (float3)(0.5f * (at(first, p + (int2)(1, 0), size) - at(first, p - (int2)(1, 0), size)),
                                       0.5f * (at(first, p + (int2)(0, 1), size) - at(first, p - (int2)(0, 1), size)),
                                       at(second, p, size) - at(first, p, size));
        }
    barrier(CLK_LOCAL_MEM_FENCE);

    float3 by_x = 0.0f, by_y = 0.0f;
    for (int dy = 0; dy <= 2 * RIM; dy++)
        for (int dx = 0; dx <= 2 * RIM; dx++) {
            float3 g = gradients[ly + dy][lx + dx];
            by_x += g.x * g;
            by_y += g.y * g;
        }
    float determinant = by_x.x * by_y.y - by_x.y * by_x.y;
    float2 motion = 0.0f;
    if (determinant > 1e-4f)
        motion = (float2)(by_x.y * by_y.z - by_y.y * by_x.z, by_x.y * by_x.z - by_x.x * by_y.z) / determinant;
    flow[get_global_id(1) * size.x + get_global_id(0)] = motion;
}
