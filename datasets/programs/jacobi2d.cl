// One Jacobi sweep for Poisson's equation. The border keeps its values.
__kernel void jacobi2d(__global const float *u, __global const float *source,
                       __global float *next, int width, int height, float h2)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1)
        return;
    int i = y * width + x;
    next[i] = 0.25f * (u[i - 1] + u[i + 1] + u[i - width] + u[i + width] - h2 * source[i]);
}
