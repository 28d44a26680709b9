// y = A x for a row-major matrix, one row a work-item, four columns at a time.
__kernel void gemv(__global const float4 *a, __global const float4 *x,
                   __global float *y, int quads)
{
    int row = get_global_id(0);
    float4 sum = 0.0f;
    for (int j = 0; j < quads; j++)
        sum += a[row * quads + j] * x[j];
    y[row] = sum.x + sum.y + sum.z + sum.w;
}
