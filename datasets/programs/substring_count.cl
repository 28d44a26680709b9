// Counts the places where a pattern occurs in a text, with Horspool's skips. Each
// work-item has the matches that start in its own stretch.
#define STRETCH 256

__kernel void substring_count(__global const uchar *text, __constant uchar *pattern,
                              __global uint *matches, int length)
{
    __local int skips[256];
    for (int c = get_local_id(0); c < 256; c += get_local_size(0)) {
        int skip = length;
        for (int k = 0; k < length - 1; k++)
            if (pattern[k] == c)
                skip = length - 1 - k;
        skips[c] = skip;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    __global const uchar *own = text + get_global_id(0) * STRETCH;
    uint found = 0;
    for (int at = 0; at < STRETCH; at += skips[own[at + length - 1]]) {
        int k = length - 1;
        while (k >= 0 && own[at + k] == pattern[k])
            k--;
        found += k < 0;
    }
    if (found)
        atomic_add(matches, found);
}
