// Encodes bytes as Base64: twelve bytes become sixteen characters.
uchar4 characters(uchar3 bytes)
{
    int bits = bytes.x << 16 | bytes.y << 8 | bytes.z;
    int4 digit = (int4)(bits) >> (int4)(18, 12, 6, 0) & 63;
    int4 code = digit < 26 ? digit + 'A' : digit < 52 ? digit - 26 + 'a' : digit - 52 + '0';
    code = select(code, (int4)('+'), digit == 62);
    return convert_uchar4(select(code, (int4)('/'), digit == 63));
}

__kernel void base64_encode(__global const uchar *bytes, __global uchar16 *text)
{
    size_t i = get_global_id(0);
    text[i] = (uchar16)(characters(vload3(4 * i, bytes)), characters(vload3(4 * i + 1, bytes)),
                        characters(vload3(4 * i + 2, bytes)), characters(vload3(4 * i + 3, bytes)));
}
