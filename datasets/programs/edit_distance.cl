// The edit distance between pairs of 64-base sequences, by Myers's bit-parallel
// algorithm: a column of the table is two words of vertical differences.
#define LENGTH 64

__kernel void edit_distance(__global const uchar *patterns, __global const uchar *texts,
                            __global int *distances)
{
    size_t pair = get_global_id(0);
    __global const uchar *pattern = patterns + pair * LENGTH, *text = texts + pair * LENGTH;
    ulong places[4] = {0, 0, 0, 0};
    for (int i = 0; i < LENGTH; i++)
        places[pattern[i] & 3] |= 1UL << i;

    ulong rises = ~0UL, falls = 0;
    int distance = LENGTH;
    for (int j = 0; j < LENGTH; j++) {
        ulong equal = places[text[j] & 3];
        ulong same = (((equal & rises) + rises) ^ rises) | equal | falls;
        ulong more = falls | ~(same | rises);
        ulong less = rises & same;
        distance += (int)(more >> 63) - (int)(less >> 63);
        more = more << 1 | 1;
        rises = less << 1 | ~(same | more);
        falls = more & same;
    }
    distances[pair] = distance;
}
