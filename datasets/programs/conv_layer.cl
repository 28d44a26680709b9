// A 3 x 3 convolution layer with bias and ReLU. Pixels hold their channels
// together, and the input has a border of one pixel.
__kernel void conv_layer(__global const float *in, __global const float *weights,
                         __global const float *bias, __global float *out,
                         int width, int channels, int filters)
{
    int f = get_global_id(0);
    int x = get_global_id(1);
    int y = get_global_id(2);
    float sum = bias[f];
    for (int dy = 0; dy < 3; dy++)
        for (int dx = 0; dx < 3; dx++) {
            __global const float *pixel = in + ((y + dy) * (width + 2) + x + dx) * channels;
            __global const float *tap = weights + (dy * 3 + dx) * channels * filters + f;
            for (int c = 0; c < channels; c++)
                sum += pixel[c] * tap[c * filters];
        }
    out[(y * width + x) * filters + f] = fmax(sum, 0.0f);
}
