// One explicit step of heat diffusion in a box with insulated walls.
__kernel void heat3d(__global const float *t, __global float *next,
                     int nx, int ny, int nz, float alpha)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int z = get_global_id(2);
    int plane = nx * ny;
    float centre = t[z * plane + y * nx + x];
    float around = t[z * plane + y * nx + max(x - 1, 0)]
                 + t[z * plane + y * nx + min(x + 1, nx - 1)]
                 + t[z * plane + max(y - 1, 0) * nx + x]
                 + t[z * plane + min(y + 1, ny - 1) * nx + x]
                 + t[max(z - 1, 0) * plane + y * nx + x]
                 + t[min(z + 1, nz - 1) * plane + y * nx + x];
    next[z * plane + y * nx + x] = centre + alpha * (around - 6.0f * centre);
}
