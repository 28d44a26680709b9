// Normalises each row of halves to mean 0 and variance 1, then scales and shifts it.
// A work-group has one row.
float2 group_sum(__local float2 *partial, float2 own)
{
    int lid = get_local_id(0);
    partial[lid] = own;
    for (int active = get_local_size(0) / 2; active > 0; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < active)
            partial[lid] += partial[lid + active];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return partial[0];
}

__kernel void layer_norm(__global const half *in, __global const float *gain, __global const float *bias,
                         __global half *out, __local float2 *partial, int width)
{
    size_t row = get_group_id(0) * width;
    float2 sums = 0.0f;
    for (int c = get_local_id(0); c < width; c += get_local_size(0)) {
        float x = vload_half(row + c, in);
        sums += (float2)(x, x * x);
    }
    float2 means = group_sum(partial, sums) / width;
    float scale = rsqrt(means.y - means.x * means.x + 1e-5f);
    for (int c = get_local_id(0); c < width; c += get_local_size(0))
        vstore_half((vload_half(row + c, in) - means.x) * scale * gain[c] + bias[c], row + c, out);
}
