// The mean prediction of a forest of complete regression trees, each stored as a heap.
#define FEATURES 16

__kernel void decision_forest(__global const float *samples, __global const uchar *tested,
                              __global const float *thresholds, __global float *predictions, int trees, int depth)
{
    size_t i = get_global_id(0);
    float sample[FEATURES];
    for (int f = 0; f < FEATURES; f++)
        sample[f] = samples[i * FEATURES + f];
    float sum = 0.0f;
    for (int tree = 0; tree < trees; tree++) {
        int root = tree << (depth + 1), node = 1;
        for (int level = 0; level < depth; level++)
            node = 2 * node + (sample[tested[root + node]] > thresholds[root + node]);
        sum += thresholds[root + node]; // a leaf holds its value here
    }
    predictions[i] = sum / trees;
}
