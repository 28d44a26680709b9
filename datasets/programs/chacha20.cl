// Encrypts with ChaCha20, a block of 64 bytes a work-item. The state is four rows,
// which are turned between rounds so that diagonals become columns.
#define QUARTER_ROUNDS(a, b, c, d)                 \
    do {                                           \
        a += b; d = rotate(d ^ a, (uint4)(16));    \
        c += d; b = rotate(b ^ c, (uint4)(12));    \
        a += b; d = rotate(d ^ a, (uint4)(8));     \
        c += d; b = rotate(b ^ c, (uint4)(7));     \
    } while (0)

__kernel void chacha20(__global const uint16 *plain, __global uint16 *cipher, uint8 key, uint4 start)
{
    uint block = get_global_id(0);
    const uint4 sigma = (uint4)(0x61707865, 0x3320646e, 0x79622d32, 0x6b206574);
    uint16 initial = (uint16)(sigma, key, start.x + block, start.yzw);
    uint4 a = initial.lo.lo, b = initial.lo.hi, c = initial.hi.lo, d = initial.hi.hi;
    for (int round = 0; round < 20; round += 2) {
        QUARTER_ROUNDS(a, b, c, d);
        b = b.yzwx, c = c.zwxy, d = d.wxyz;
        QUARTER_ROUNDS(a, b, c, d);
        b = b.wxyz, c = c.zwxy, d = d.yzwx;
    }
    cipher[block] = plain[block] ^ ((uint16)(a, b, c, d) + initial);
}
