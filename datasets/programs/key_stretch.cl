// Key stretching: each 256-bit key goes through ChaCha20's block function again and again.
#define QUARTER(a, b, c, d)                  \
    a += b; d = rotate(d ^ a, (uint4)(16));  \
    c += d; b = rotate(b ^ c, (uint4)(12));  \
    a += b; d = rotate(d ^ a, (uint4)(8));   \
    c += d; b = rotate(b ^ c, (uint4)(7))

__kernel void key_stretch(__global const uint8 *keys, __global uint8 *stretched,
                          uint salt, int iterations)
{
    uint8 key = keys[get_global_id(0)];
    for (int i = 0; i < iterations; i++) {
        uint4 a = (uint4)(0x61707865, 0x3320646e, 0x79622d32, 0x6b206574);
        uint4 b = key.lo, c = key.hi, d = (uint4)((uint)i, salt, 0u, 0u);
        for (int pair = 0; pair < 10; pair++) {
            QUARTER(a, b, c, d);
            b = b.yzwx; c = c.zwxy; d = d.wxyz;
            QUARTER(a, b, c, d);
            b = b.wxyz; c = c.zwxy; d = d.yzwx;
        }
        key += (uint8)(b, c);
    }
    stretched[get_global_id(0)] = key;
}
