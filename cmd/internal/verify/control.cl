// A kernel that is known to be right. Its rows have gaps, so a device's copies of them are rectangles.
kernel void control(global const uint *in, global uint *out, int pitch)
{
    size_t at = get_global_id(1) * pitch + get_global_id(0);
    out[at] = 3 * out[at] + in[at];
}
