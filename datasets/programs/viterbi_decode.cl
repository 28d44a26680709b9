// Decodes frames of 64 bits under a convolutional code of rate 1/2 and 16 states, from soft
// symbols, where positive means 1. A state is the last four bits, the newest lowest.
#define STATES 16
#define BITS 64

int agreement(uint history, char2 symbol)
{
    return (popcount(history & 0x19) & 1 ? symbol.x : -symbol.x) + (popcount(history & 0x17) & 1 ? symbol.y : -symbol.y);
}

__kernel void viterbi_decode(__global const char2 *symbols, __global ulong *frames)
{
    size_t frame = get_global_id(0);
    int metric[2][STATES];
    ushort decisions[BITS];
    for (int s = 0; s < STATES; s++)
        metric[0][s] = s == 0 ? 0 : -100000;
    for (int t = 0; t < BITS; t++) {
        char2 symbol = symbols[frame * BITS + t];
        ushort chosen = 0;
        for (uint s = 0; s < STATES; s++) {
            int from_low = metric[t & 1][s >> 1] + agreement(s, symbol);
            int from_high = metric[t & 1][(s | STATES) >> 1] + agreement(s | STATES, symbol);
            metric[~t & 1][s] = max(from_low, from_high);
            chosen |= (from_high > from_low) << s;
        }
        decisions[t] = chosen;
    }
    uint state = 0;
    for (uint s = 1; s < STATES; s++)
        if (metric[BITS & 1][s] > metric[BITS & 1][state])
            state = s;
    ulong bits = 0;
    for (int t = BITS - 1; t >= 0; t--) {
        bits |= (ulong)(state & 1) << t;
        state = state >> 1 | (decisions[t] >> state & 1) * (STATES / 2);
    }
    frames[frame] = bits;
}
