// The first pass of a dot product: each work-group reduces its stretch of the
// vectors to one partial sum, by a tree in local memory.
#define PER_ITEM 8

__kernel void dot_product(__global const float *x, __global const float *y,
                          __global float *partial, __local float *scratch)
{
    int lid = get_local_id(0), size = get_local_size(0);
    int first = get_group_id(0) * size * PER_ITEM + lid;
    float sum = 0.0f;
    for (int k = 0; k < PER_ITEM; k++)
        sum += x[first + k * size] * y[first + k * size];
    scratch[lid] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = size / 2; reach > 0; reach /= 2) {
        if (lid < reach)
            scratch[lid] += scratch[lid + reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 0)
        partial[get_group_id(0)] = scratch[0];
}
