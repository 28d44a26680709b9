// Each work-group's part of the gradient of a logistic regression. Work-items first take
// a sample each, for its error, and then a feature each, for its sum.
#define GROUP 64

__kernel void logistic_gradient(__global const float *samples, __global const uchar *labels,
                                __constant float *weights, __global float *gradients, int features)
{
    __local float errors[GROUP];
    int lid = get_local_id(0);
    __global const float *block = samples + get_group_id(0) * GROUP * features;
    float logit = 0.0f;
    for (int f = 0; f < features; f++)
        logit = fma(weights[f], block[lid * features + f], logit);
    errors[lid] = native_recip(1.0f + native_exp(-logit)) - labels[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int f = lid; f < features; f += GROUP) {
        float sum = 0.0f;
        for (int s = 0; s < GROUP; s++)
            sum = fma(errors[s], block[s * features + f], sum);
        gradients[get_group_id(0) * features + f] = sum;
    }
}
