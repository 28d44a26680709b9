// The local step of a radix sort: each work-group orders its keys stably by one
// digit of four bits, a bit at a time, with a prefix sum of the zeros.
#define GROUP 128

uint inclusive_sum(__local uint *sums, uint value)
{
    int lid = get_local_id(0);
    sums[lid] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = 1; reach < GROUP; reach *= 2) {
        if (lid >= reach)
            value += sums[lid - reach];
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[lid] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return value;
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void radix_split(__global const uint *keys, __global uint *ordered, int shift)
{
    __local uint sums[GROUP], moved[GROUP];
    uint lid = get_local_id(0);
    uint key = keys[get_global_id(0)];
    for (int bit = shift; bit < shift + 4; bit++) {
        uint zero = ~(key >> bit) & 1;
        uint zeros_so_far = inclusive_sum(sums, zero);
        moved[zero ? zeros_so_far - 1 : sums[GROUP - 1] + lid - zeros_so_far] = key;
        barrier(CLK_LOCAL_MEM_FENCE);
        key = moved[lid];
    }
    ordered[get_global_id(0)] = key;
}
