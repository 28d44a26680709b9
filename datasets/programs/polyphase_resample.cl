// Changes the rate of 16-bit stereo sound by up / down, with a bank of filters in fixed point.
#define TAPS 24

__kernel void polyphase_resample(__global const short2 *in, __global const short *bank,
                                 __global short2 *out, uint up, uint down)
{
    ulong place = (ulong)get_global_id(0) * down;
    __global const short2 *samples = in + place / up;
    __global const short *filter = bank + place % up * TAPS;
    int2 sum = 1 << 14;
    for (int k = 0; k < TAPS; k++)
        sum = mad24(convert_int2(samples[k]), (int2)(filter[k]), sum);
    out[get_global_id(0)] = convert_short2_sat(sum >> 15);
}
