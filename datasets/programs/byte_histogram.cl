// Adds the bytes of a buffer to 256 bins, counting in local memory first.
#define WORDS_PER_ITEM 32

__kernel void byte_histogram(__global const uint *words, __global uint *bins)
{
    __local uint counts[256];
    int lid = get_local_id(0), size = get_local_size(0);
    for (int b = lid; b < 256; b += size)
        counts[b] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    int first = get_group_id(0) * size * WORDS_PER_ITEM + lid;
    for (int k = 0; k < WORDS_PER_ITEM; k++) {
        uint word = words[first + k * size];
        atomic_inc(&counts[word & 255]);
        atomic_inc(&counts[(word >> 8) & 255]);
        atomic_inc(&counts[(word >> 16) & 255]);
        atomic_inc(&counts[word >> 24]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int b = lid; b < 256; b += size)
        atomic_add(&bins[b], counts[b]);
}
