// Schoenauer's vector triad in double precision, two elements a work-item.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void triad(__global double2 *a, __global const double2 *b,
                    __global const double2 *c, __global const double2 *d)
{
    size_t i = get_global_id(0);
    a[i] = b[i] + c[i] * d[i];
}
