// One step of the wave equation, of eighth order in space. A work-item marches along z
// and keeps that axis's samples in a queue of registers. The field has a border of four.
#define RADIUS 4

__constant float weights[RADIUS + 1] = {-205.0f / 72, 8.0f / 5, -1.0f / 5, 8.0f / 315, -1.0f / 560};

__kernel void acoustic_wave(__global const float *now, __global const float *before,
                            __global const float *courant2, __global float *after, int side)
{
    int x = get_global_id(0), y = get_global_id(1);
    int pitch = side + 2 * RADIUS, plane = pitch * pitch;
    __global const float *column = now + (y + RADIUS) * pitch + x + RADIUS;
    float queue[2 * RADIUS + 1];
    for (int k = 1; k <= 2 * RADIUS; k++)
        queue[k] = column[(k - 1) * plane];
    for (int z = 0; z < side; z++) {
        for (int k = 0; k < 2 * RADIUS; k++)
            queue[k] = queue[k + 1];
        queue[2 * RADIUS] = column[(z + 2 * RADIUS) * plane];
        __global const float *centre = column + (z + RADIUS) * plane;
        float laplacian = 3.0f * weights[0] * queue[RADIUS];
        for (int r = 1; r <= RADIUS; r++)
            laplacian += weights[r] * (queue[RADIUS - r] + queue[RADIUS + r] + centre[-r] + centre[r] +
                                       centre[-r * pitch] + centre[r * pitch]);
        int at = (z * side + y) * side + x;
        after[at] = 2.0f * queue[RADIUS] - before[at] + courant2[at] * laplacian;
    }
}
