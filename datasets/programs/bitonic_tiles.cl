// Sorts each tile of 512 keys in local memory, with a bitonic network.
#define TILE 512

__kernel void bitonic_tiles(__global const uint *keys, __global uint *sorted)
{
    __local uint tile[TILE];
    int lid = get_local_id(0);
    size_t first = get_group_id(0) * TILE;
    tile[lid] = keys[first + lid];
    tile[lid + TILE / 2] = keys[first + lid + TILE / 2];
    for (int run = 2; run <= TILE; run <<= 1)
        for (int gap = run / 2; gap > 0; gap >>= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int low = 2 * lid - (lid & (gap - 1));
            uint a = tile[low], b = tile[low + gap];
            bool ascending = (low & run) == 0;
            if ((a > b) == ascending) {
                tile[low] = b;
                tile[low + gap] = a;
            }
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    sorted[first + lid] = tile[lid];
    sorted[first + lid + TILE / 2] = tile[lid + TILE / 2];
}
