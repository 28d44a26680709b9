// AES-128 in counter mode. Each work-group builds the S-box and the key schedule in
// local memory. A column of the state is one little-endian word.
uint doubled(uint bytes)
{
    return (bytes & 0x7f7f7f7f) << 1 ^ (bytes >> 7 & 0x01010101) * 0x1b;
}

uint field_product(uint a, uint b)
{
    uint product = 0;
    for (int bit = 0; bit < 8; bit++, a = doubled(a))
        product ^= (b >> bit & 1) * a;
    return product;
}

uchar sbox_entry(uint x)
{
    uint power = 1; // becomes x^254, the inverse
    for (int i = 0; i < 7; i++) {
        x = field_product(x, x);
        power = field_product(power, x);
    }
    uint spread = power ^ power << 1 ^ power << 2 ^ power << 3 ^ power << 4;
    return spread ^ spread >> 8 ^ 0x63;
}

// Substitutes row r of the r-th argument.
uint substitute(__local const uchar *sbox, uint a, uint b, uint c, uint d)
{
    return sbox[a & 255] | sbox[b >> 8 & 255] << 8 | sbox[c >> 16 & 255] << 16 | (uint)sbox[d >> 24] << 24;
}

uint mix_column(uint column)
{
    uint next = rotate(column, 24u);
    return doubled(column ^ next) ^ next ^ rotate(column, 16u) ^ rotate(column, 8u);
}

#define BLOCKS_PER_ITEM 4

__kernel void aes_ctr(__global const uint4 *plain, __global uint4 *cipher, uint4 key, uint2 nonce)
{
    __local uchar sbox[256];
    __local uint4 round_keys[11];
    int lid = get_local_id(0), size = get_local_size(0);
    for (int x = lid; x < 256; x += size)
        sbox[x] = sbox_entry(x);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid == 0) {
        uint4 k = key;
        round_keys[0] = k;
        for (uint round = 1, power = 1; round <= 10; round++, power = doubled(power)) {
            uint turned = rotate(k.w, 24u);
            k.x ^= substitute(sbox, turned, turned, turned, turned) ^ power;
            k.y ^= k.x;
            k.z ^= k.y;
            k.w ^= k.z;
            round_keys[round] = k;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int b = 0; b < BLOCKS_PER_ITEM; b++) {
        uint block = (get_group_id(0) * BLOCKS_PER_ITEM + b) * size + lid;
        uint4 s = (uint4)(block, 0, nonce) ^ round_keys[0];
        for (int round = 1; round <= 10; round++) {
            s = (uint4)(substitute(sbox, s.x, s.y, s.z, s.w), substitute(sbox, s.y, s.z, s.w, s.x),
                        substitute(sbox, s.z, s.w, s.x, s.y), substitute(sbox, s.w, s.x, s.y, s.z));
            if (round < 10)
                s = (uint4)(mix_column(s.x), mix_column(s.y), mix_column(s.z), mix_column(s.w));
            s ^= round_keys[round];
        }
        cipher[block] = plain[block] ^ s;
    }
}
