// Converts records of 32 Latin-1 characters to UTF-8, each into a slot of 64 bytes.
#define RECORD 32

__kernel void latin1_to_utf8(__global const uchar *latin1, __global uchar *utf8, __global int *lengths)
{
    size_t record = get_global_id(0);
    __global uchar *start = utf8 + record * 2 * RECORD;
    __global uchar *out = start;
    for (int k = 0; k < RECORD; k++) {
        uchar c = latin1[record * RECORD + k];
        if (c < 0x80) {
            *out++ = c;
        } else {
            *out++ = 0xc0 | c >> 6;
            *out++ = 0x80 | (c & 0x3f);
        }
    }
    lengths[record] = out - start;
}
