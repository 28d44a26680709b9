// A cascade of second-order recursive filters over many short signals: a scan
// along each signal whose operator is a linear recurrence.
#define SECTIONS 4

__kernel void biquad(__global const float *in, __global float *out,
                     __constant float4 *coefficients, int samples)
{
    int start = get_global_id(0) * samples;
    float z1[SECTIONS] = {0}, z2[SECTIONS] = {0};
    for (int t = 0; t < samples; t++) {
        float x = in[start + t];
        for (int s = 0; s < SECTIONS; s++) {
            float4 c = coefficients[s];
            float y = x + z1[s];
            z1[s] = c.x * x - c.z * y + z2[s];
            z2[s] = c.y * x - c.w * y;
            x = y;
        }
        out[start + t] = x;
    }
}
