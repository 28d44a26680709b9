// Ultrasound beamforming after one plane wave: each pixel adds the echoes that the
// elements within its aperture recorded at its time of flight. Lengths are in samples.
typedef struct {
    int elements, samples;
    float pitch, f_number;
} Probe;

__kernel void delay_and_sum(__global const short *echoes, __global float *image, Probe probe)
{
    int line = get_global_id(0), lines = get_global_size(0), row = get_global_id(1);
    float x = (line + 0.5f) / lines * probe.elements * probe.pitch;
    float depth = (row + 1.0f) / get_global_size(1) * 0.4f * probe.samples;
    float aperture = 0.5f * depth / probe.f_number;
    int first = max((int)ceil((x - aperture) / probe.pitch), 0);
    int last = min((int)((x + aperture) / probe.pitch), probe.elements - 1);
    float sum = 0.0f;
    for (int e = first; e <= last; e++) {
        float offset = e * probe.pitch - x;
        float whole, part = fract(depth + hypot(offset, depth), &whole);
        int at = e * probe.samples + min((int)whole, probe.samples - 2);
        float taper = 0.5f + 0.5f * cospi(offset / aperture);
        sum += taper * mix((float)echoes[at], (float)echoes[at + 1], part);
    }
    image[row * lines + line] = sum;
}
