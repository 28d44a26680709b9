// The distances from each query to its K nearest points, by brute force and insertion.
#define K 4

__kernel void nearest_neighbours(__global const float4 *queries, __global const float4 *points,
                                 __global float *distances, int count)
{
    int q = get_global_id(0);
    float4 query = queries[q];
    float best[K];
    for (int k = 0; k < K; k++)
        best[k] = INFINITY;
    for (int p = 0; p < count; p++) {
        float4 d = points[p] - query;
        float squared = dot(d, d);
        if (squared >= best[K - 1])
            continue;
        int k = K - 1;
        for (; k > 0 && best[k - 1] > squared; k--)
            best[k] = best[k - 1];
        best[k] = squared;
    }
    for (int k = 0; k < K; k++)
        distances[q * K + k] = sqrt(best[k]);
}
