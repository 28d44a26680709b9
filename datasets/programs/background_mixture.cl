// Background subtraction with a mixture of three Gaussians for each pixel, stored plane
// by plane. The first that explains the pixel learns from it; if none does, the lightest is replaced.
#define MODES 3

__kernel void background_mixture(__global const uchar *frame, __global float *weights, __global float *means,
                                 __global float *variances, __global uchar *foreground, int pixels, float rate)
{
    int p = get_global_id(0);
    if (p >= pixels)
        return;
    float value = frame[p];
    float weight[MODES], total = 0.0f;
    int matched = -1, lightest = 0;
    for (int m = 0; m < MODES; m++) {
        int i = m * pixels + p;
        float error = value - means[i];
        weight[m] = (1.0f - rate) * weights[i];
        if (matched < 0 && error * error < 6.25f * variances[i]) {
            matched = m;
            weight[m] += rate;
            means[i] += rate * error;
            variances[i] = fmax(mix(variances[i], error * error, rate), 16.0f);
        }
        if (weight[m] < weight[lightest])
            lightest = m;
    }
    if (matched < 0) {
        weight[lightest] = rate;
        means[lightest * pixels + p] = value;
        variances[lightest * pixels + p] = 225.0f;
    }
    for (int m = 0; m < MODES; m++)
        total += weight[m];
    for (int m = 0; m < MODES; m++)
        weights[m * pixels + p] = fmax(weight[m] / total, 1e-4f);
    foreground[p] = matched >= 0 && weight[matched] > 0.25f * total ? 0 : 255;
}
