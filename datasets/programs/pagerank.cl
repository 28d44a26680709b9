// One PageRank iteration: each vertex pulls rank along its incoming edges.
__kernel void pagerank(__global const uint *starts, __global const uint *sources,
                       __global const float *rank_per_edge, __global float *rank,
                       uint vertices, float damping)
{
    uint v = get_global_id(0);
    if (v >= vertices)
        return;
    float sum = 0.0f;
    uint end = starts[v + 1];
    for (uint e = starts[v]; e < end; e++)
        sum += rank_per_edge[sources[e]];
    rank[v] = (1.0f - damping) / vertices + damping * sum;
}
