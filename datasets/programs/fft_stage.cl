// One radix-2 stage of Stockham's FFT over a batch of signals, with twiddle
// factors from a table. The stage joins transforms of length span.
__kernel void fft_stage(__global const float2 *in, __global float2 *out,
                        __global const float2 *twiddles, int length, int span)
{
    int i = get_global_id(0);
    int signal = get_global_id(1) * length;
    int k = i % span;
    float2 a = in[signal + i];
    float2 b = in[signal + i + length / 2];
    float2 w = twiddles[k];
    float2 turned = (float2)(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
    int to = signal + (i / span) * 2 * span + k;
    out[to] = a + turned;
    out[to + span] = a - turned;
}
