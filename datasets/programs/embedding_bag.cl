// The mean of the rows of an embedding table that each bag lists. The table is in halves.
__kernel void embedding_bag(__global const half *table, __global const int *starts,
                            __global const int *rows, __global float4 *means)
{
    int quad = get_global_id(0), quads = get_global_size(0), bag = get_global_id(1);
    int first = starts[bag], end = starts[bag + 1];
    float4 sum = 0.0f;
    for (int k = first; k < end; k++)
        sum += vload_half4(rows[k] * quads + quad, table);
    means[bag * quads + quad] = sum / max(end - first, 1);
}
