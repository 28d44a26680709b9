// Reads a decimal number from the start of each field of 16 characters, as strtod would
// without an exponent, and says how many characters it took.
#define FIELD 16

__kernel void parse_decimals(__global const char *fields, __global float *values, __global uchar *lengths)
{
    size_t i = get_global_id(0);
    long digits = 0;
    float scale = 1.0f;
    bool after_point = false, any_digit = false;
    int at = 0;
    for (; at < FIELD; at++) {
        char c = fields[i * FIELD + at];
        switch (c) {
        case '-':
            if (at > 0)
                goto done;
            scale = -1.0f;
            break;
        case '.':
            if (after_point)
                goto done;
            after_point = true;
            break;
        default:
            if (c < '0' || c > '9')
                goto done;
            digits = 10 * digits + (c - '0');
            any_digit = true;
            if (after_point)
                scale *= 10.0f;
        }
    }
done:
    values[i] = digits / scale;
    lengths[i] = any_digit ? at : 0;
}
