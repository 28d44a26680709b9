// Four steps of the Gray-Scott reaction in one launch. A work-group loads a tile with a
// rim of four cells, of which each step spoils one, and stores the middle.
#define TILE 16
#define STEPS 4
#define SIDE (TILE + 2 * STEPS)

__kernel void gray_scott(__global const float2 *in, __global float2 *out, int side, float feed, float kill)
{
    __local float2 tiles[2][SIDE * SIDE];
    int lid = get_local_id(1) * TILE + get_local_id(0);
    int pitch = side + 2 * STEPS;
    __global const float2 *corner = in + get_group_id(1) * TILE * pitch + get_group_id(0) * TILE;
    for (int i = lid; i < SIDE * SIDE; i += TILE * TILE)
        tiles[0][i] = corner[i / SIDE * pitch + i % SIDE];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int step = 1; step <= STEPS; step++) {
        __local const float2 *old = tiles[(step - 1) & 1];
        for (int i = lid; i < SIDE * SIDE; i += TILE * TILE) {
            int x = i % SIDE, y = i / SIDE;
            if (min(x, y) < step || max(x, y) >= SIDE - step)
                continue;
            float2 c = old[i];
            float2 laplacian = old[i - 1] + old[i + 1] + old[i - SIDE] + old[i + SIDE] - 4.0f * c;
            float reaction = c.x * c.y * c.y;
            tiles[step & 1][i] = c + (float2)(0.16f, 0.08f) * laplacian +
                                 (float2)(feed * (1.0f - c.x) - reaction, reaction - (feed + kill) * c.y);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(1) * side + get_global_id(0)] =
        tiles[STEPS & 1][(get_local_id(1) + STEPS) * SIDE + get_local_id(0) + STEPS];
}
