// The power spectrum of unevenly spaced samples, by a direct Fourier sum at each frequency.
__kernel void periodogram(__global const float *times, __global const float *values,
                          __global float *power, int samples, float step)
{
    int f = get_global_id(0);
    float omega = 2.0f * M_PI_F * step * f;
    float re = 0.0f, im = 0.0f;
    for (int k = 0; k < samples; k++) {
        float phase = omega * times[k];
        re += values[k] * cos(phase);
        im += values[k] * sin(phase);
    }
    power[f] = (re * re + im * im) / samples;
}
