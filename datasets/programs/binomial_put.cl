// Prices of American puts on a binomial tree. A work-group takes one option, and
// each of its work-items one node of the level being folded.
__kernel void binomial_put(__global const float *spot, __global const float *years,
                           __global float *price, __local float *nodes,
                           float strike, float rate, float volatility)
{
    int option = get_group_id(0);
    int node = get_local_id(0);
    int steps = get_local_size(0) - 1;
    float dt = years[option] / steps;
    float jump = volatility * sqrt(dt);
    float up = exp(jump), growth = exp(rate * dt);
    float p = (growth - 1.0f / up) / (up - 1.0f / up);
    float stock = spot[option] * exp(jump * (2 * node - steps));
    nodes[node] = fmax(strike - stock, 0.0f);
    for (int level = steps - 1; level >= 0; level--) {
        barrier(CLK_LOCAL_MEM_FENCE);
        float value = 0.0f;
        if (node <= level) {
            stock *= up;
            float held = (p * nodes[node + 1] + (1.0f - p) * nodes[node]) / growth;
            value = fmax(held, strike - stock);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        nodes[node] = value;
    }
    if (node == 0)
        price[option] = nodes[0];
}
