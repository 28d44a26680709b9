// Backprojects filtered fan-beam views onto a slice that spans -1 to 1. The source
// circles it at a distance, and the flat detector is scaled to pass through the centre.
__kernel void fan_backprojection(__global const float *sinogram, __global float *slice,
                                 int views, int detectors, float distance)
{
    int column = get_global_id(0), row = get_global_id(1), side = get_global_size(0);
    float x = (2 * column + 1.0f) / side - 1.0f, y = (2 * row + 1.0f) / side - 1.0f;
    float sum = 0.0f;
    for (int view = 0; view < views; view++) {
        float cosine, sine = sincos(2.0f * M_PI_F * view / views, &cosine);
        float magnification = distance / (distance + x * sine - y * cosine);
        float place = ((x * cosine + y * sine) * magnification / 3.2f + 0.5f) * (detectors - 1);
        int left = clamp((int)place, 0, detectors - 2);
        __global const float *pair = sinogram + view * detectors + left;
        sum += magnification * magnification * mix(pair[0], pair[1], place - left);
    }
    slice[row * side + column] = sum * M_PI_F / views;
}
