// Decodes a column of bit-packed codes through its dictionary.
__kernel void unpack_dictionary(__global const uint *packed, __global const long *dictionary,
                                __global long *values, uint bits)
{
    size_t row = get_global_id(0);
    ulong first_bit = (ulong)row * bits;
    uint shift = first_bit % 32;
    uint code = packed[first_bit / 32] >> shift;
    if (shift + bits > 32)
        code |= packed[first_bit / 32 + 1] << (32 - shift);
    values[row] = dictionary[code & ((1u << bits) - 1)];
}
