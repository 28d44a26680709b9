// Causal attention with a running softmax, so that no score is stored. A work-item has
// one query of one head, and attends to the keys up to its own position.
#define QUADS 8

__kernel void causal_attention(__global const float4 *queries, __global const float4 *keys,
                               __global const float4 *values, __global float4 *out)
{
    int position = get_global_id(0);
    int head = get_global_id(1) * get_global_size(0);
    float4 query[QUADS], sum[QUADS];
    for (int d = 0; d < QUADS; d++) {
        query[d] = queries[(head + position) * QUADS + d] * rsqrt(4.0f * QUADS);
        sum[d] = 0.0f;
    }
    float highest = -INFINITY, total = 0.0f;
    for (int other = 0; other <= position; other++) {
        float score = 0.0f;
        for (int d = 0; d < QUADS; d++)
            score += dot(query[d], keys[(head + other) * QUADS + d]);
        float raised = fmax(highest, score);
        float fade = exp(highest - raised), weight = exp(score - raised);
        for (int d = 0; d < QUADS; d++)
            sum[d] = fade * sum[d] + weight * values[(head + other) * QUADS + d];
        total = fade * total + weight;
        highest = raised;
    }
    for (int d = 0; d < QUADS; d++)
        out[(head + position) * QUADS + d] = sum[d] / total;
}
