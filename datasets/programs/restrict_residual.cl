// A step down in multigrid: the residual of Poisson's equation on the fine grid,
// averaged onto the coarse one with full weighting. The fine grid has a border.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

double residual(__global const double *u, __global const double *f, int at, int pitch)
{
    return f[at] - (4.0 * u[at] - u[at - 1] - u[at + 1] - u[at - pitch] - u[at + pitch]);
}

__kernel void restrict_residual(__global const double *u, __global const double *f,
                                __global double *coarse, int side)
{
    int x = get_global_id(0), y = get_global_id(1);
    int pitch = 2 * side + 3;
    int centre = (2 * y + 2) * pitch + 2 * x + 2;
    double sum = 0.0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += (2 - dx * dx) * (2 - dy * dy) * residual(u, f, centre + dy * pitch + dx, pitch);
    coarse[y * side + x] = sum / 16.0;
}
