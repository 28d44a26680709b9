// The first pass of a prefix sum: an inclusive scan of each work-group's block,
// and the blocks' totals. A work-item scans four numbers on its own first.
#define GROUP 64

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void block_scan(__global const uint4 *in, __global uint4 *out, __global uint *totals)
{
    __local uint sums[GROUP];
    int lid = get_local_id(0);
    uint4 v = in[get_global_id(0)];
    v.y += v.x;
    v.z += v.y;
    v.w += v.z;
    sums[lid] = v.w;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = 1; reach < GROUP; reach *= 2) {
        uint before = lid >= reach ? sums[lid - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[lid] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = v + (sums[lid] - v.w);
    if (lid == GROUP - 1)
        totals[get_group_id(0)] = sums[lid];
}
