// y = A x in double precision for a matrix in ELLPACK form: every row has the
// same number of slots, and the arrays hold one slot of all rows after another.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void spmv_ell(__global const int *columns, __global const double *values,
                       __global const double *x, __global double *y, int rows, int slots)
{
    int row = get_global_id(0);
    if (row >= rows)
        return;
    double sum = 0.0;
    for (int s = 0; s < slots; s++)
        sum += values[s * rows + row] * x[columns[s * rows + row]];
    y[row] = sum;
}
