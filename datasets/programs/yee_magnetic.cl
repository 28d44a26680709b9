// The magnetic half-step of Yee's scheme for Maxwell's equations: H falls by the curl of E,
// times a factor for the cell's material. The last planes are walls.
#define AT(x, y, z) (((z) * side + (y)) * side + (x))

__kernel void yee_magnetic(__global const float *ex, __global const float *ey, __global const float *ez,
                           __global float *hx, __global float *hy, __global float *hz,
                           __global const uchar *materials, __constant float *factors, int side)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x == side - 1 || y == side - 1 || z == side - 1)
        return;
    int here = AT(x, y, z);
    float factor = factors[materials[here]];
    hx[here] -= factor * (ez[AT(x, y + 1, z)] - ez[here] - ey[AT(x, y, z + 1)] + ey[here]);
    hy[here] -= factor * (ex[AT(x, y, z + 1)] - ex[here] - ez[AT(x + 1, y, z)] + ez[here]);
    hz[here] -= factor * (ey[AT(x + 1, y, z)] - ey[here] - ex[AT(x, y + 1, z)] + ex[here]);
}
