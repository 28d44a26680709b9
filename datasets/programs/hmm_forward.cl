// The log-likelihood of each sequence under a hidden Markov model of eight states,
// by the forward algorithm, rescaled at every step. The tables' rows need not sum to 1.
#define STATES 8

__kernel void hmm_forward(__global const uchar *symbols, __global const int *starts,
                          __constant float *transitions, __constant float *emissions,
                          __global float *likelihoods)
{
    int sequence = get_global_id(0);
    float belief[STATES], next[STATES];
    for (int s = 0; s < STATES; s++)
        belief[s] = 1.0f / STATES;
    float likelihood = 0.0f;
    for (int t = starts[sequence]; t < starts[sequence + 1]; t++) {
        __constant float *emitted = emissions + STATES * symbols[t];
        float total = 0.0f;
        for (int to = 0; to < STATES; to++) {
            float sum = 0.0f;
            for (int from = 0; from < STATES; from++)
                sum += belief[from] * transitions[from * STATES + to];
            next[to] = sum * emitted[to];
            total += next[to];
        }
        for (int s = 0; s < STATES; s++)
            belief[s] = next[s] / total;
        likelihood += log(total);
    }
    likelihoods[sequence] = likelihood;
}
