// Reverses a strand, one base a byte, and swaps each base for its partner.
// The codes 0 to 3 are A, C, G and T; any other is unknown and stays.
__kernel void reverse_complement(__global const uchar16 *strand, __global uchar16 *opposite, int vectors)
{
    int i = get_global_id(0);
    if (i >= vectors)
        return;
    uchar16 bases = strand[vectors - 1 - i].sfedcba9876543210;
    opposite[i] = select(bases, (uchar16)(3) - bases, bases < (uchar16)(4));
}
