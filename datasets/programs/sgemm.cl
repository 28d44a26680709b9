// C = A B for square row-major matrices, through tiles in local memory.
#define TILE 16

__kernel void sgemm(__global const float *a, __global const float *b, __global float *c, int n)
{
    __local float a_tile[TILE][TILE];
    __local float b_tile[TILE][TILE];
    int col = get_global_id(0), row = get_global_id(1);
    int lx = get_local_id(0), ly = get_local_id(1);
    float sum = 0.0f;
    for (int start = 0; start < n; start += TILE) {
        a_tile[ly][lx] = a[row * n + start + lx];
        b_tile[ly][lx] = b[(start + ly) * n + col];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += a_tile[ly][k] * b_tile[k][lx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + col] = sum;
}
