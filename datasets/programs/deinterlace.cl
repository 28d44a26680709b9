// Fills in the lines that a field lacks. Where the picture is still they come from the
// fields before and after, and where it moves from the neighbours along the best edge.
__kernel void deinterlace(__global const uchar *field, __global const uchar *before,
                          __global const uchar *after, __global uchar *frame,
                          int width, int lines, int threshold)
{
    int x = get_global_id(0), line = get_global_id(1);
    __global const uchar *above = field + line * width;
    __global const uchar *below = field + min(line + 1, lines - 1) * width;
    uchar earlier = before[line * width + x], later = after[line * width + x];
    uchar missing = rhadd(earlier, later);
    if (abs_diff(earlier, later) > threshold) {
        int least = INT_MAX;
        for (int slant = -2; slant <= 2; slant++) {
            uchar a = above[clamp(x + slant, 0, width - 1)], b = below[clamp(x - slant, 0, width - 1)];
            int cost = abs_diff(a, b) + 4 * abs(slant);
            if (cost < least) {
                least = cost;
                missing = rhadd(a, b);
            }
        }
    }
    frame[2 * line * width + x] = above[x];
    frame[(2 * line + 1) * width + x] = missing;
}
