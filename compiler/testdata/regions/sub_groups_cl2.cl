#define GID get_global_id(0)
#define LID get_local_id(0)
#define LANE get_sub_group_local_id()
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

// These give the same results for any size of sub-group.

// launch 256/64 n=200
// slice 64:128
// in: read 64..128
// total: atomic 0..1
// race: none
kernel void summed_atomically(global const int *in, global int *total, int n)
{
    int sum = 0;
    for (int i = GID; i < n; i += get_global_size(0))
        sum += in[i];
    sum = sub_group_reduce_add(sum);
    if (LANE == 0)
        atomic_add(total, sum);
}

void raise(global uint *most, uint x)
{
    uint own = sub_group_reduce_max(x);
    int lane = LANE;
    if (!lane) {
        atomic_max(most + get_group_id(0), own);
    }
}

// launch 256/64 n=3
// slice 64:128
// most: atomic 1..2
// race: none
kernel void in_a_helper_and_a_loop(global const uint *in, global uint *most, int n)
{
    for (int k = 0; k < n; k++)
        raise(most, in[3 * GID + k]);
}

// launch 256/64
// slice 64:128
// out: write 1..2, must 1..2
// race: none
// launch 256/128
// race: room for 64 sub-groups
kernel void through_local_memory(global const float *in, global float *out)
{
    local float parts[64];
    uint own = get_sub_group_id(), count = get_num_sub_groups();
    float least = sub_group_reduce_min(in[GID]);
    if (LANE == 0)
        parts[own] = least;
    SYNC;
    if (LID == 0) {
        float all = INFINITY;
        for (uint s = 0; s < count; s++)
            all = fmin(all, parts[s]);
        out[get_group_id(0)] = all;
    }
}

// launch 256/64
// race: none
kernel void idle_barrier(global int *x)
{
    x[GID] = 1;
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    x[GID]++;
}

// These do not.

// launch 256/64
// race: t is read
kernel void needed_barrier(global int *out)
{
    local int t[64];
    t[LID] = GID;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = t[LID ^ 1];
}

// launch 256/64
// race: parts is read
kernel void no_barrier_before_the_loop(global int *out)
{
    local int parts[64];
    int all = 0, sum = sub_group_reduce_add(1);
    if (LANE == 0)
        parts[get_sub_group_id()] = sum;
    for (int s = 0; s < get_num_sub_groups(); s++)
        all += parts[s];
    out[GID] = all;
}

#define REDUCE(op) int r = sub_group_reduce_##op(x[GID])

// blocked: depends on the size of a sub-group
kernel void result_stored(global int *x) { REDUCE(add); x[GID] = r; }

// blocked: depends on the size of a sub-group
kernel void result_used_again(global int *x, global int *y) { REDUCE(add); if (LANE == 0) atomic_add(y, r); x[GID] = r; }

// blocked: depends on the size of a sub-group
kernel void other_operator(global int *x, global int *y) { REDUCE(add); if (LANE == 0) atomic_max(y, r); }

// blocked: depends on the size of a sub-group
kernel void other_order(global int *x, global uint *y) { REDUCE(min); if (LANE == 0) atomic_min(y, r); }

// blocked: depends on the size of a sub-group
kernel void result_changed(global int *x, global int *y) { REDUCE(add); if (LANE == 0) atomic_add(y, r + 1); }

// blocked: depends on the size of a sub-group
kernel void assumed_leader(global int *x, global int *y) { REDUCE(add); if (LID % 32 == 0) atomic_add(y, r); }

// blocked: depends on the size of a sub-group
kernel void leaders_counted(global int *x, global int *y) { REDUCE(add); if (LANE == 0) atomic_add((x[GID]++, y), r); }

// blocked: depends on the size of a sub-group
kernel void leaders_counted_in_the_order(global int *x, global atomic_int *y)
{
    REDUCE(add);
    if (LANE == 0)
        atomic_fetch_add_explicit(y, r, (x[GID]++, memory_order_relaxed));
}

// blocked: depends on the size of a sub-group
kernel void lane_stored(global int *x, global int *y) { int lane = LANE; REDUCE(add); if (lane == 0) atomic_add(y, r); x[GID] = lane; }

// blocked: the work-items of a group may differ here
kernel void leaders_place(global int *x, global int *y) { REDUCE(add); if (LANE == 0) atomic_add(y + LID / 32, r); }

// blocked: the work-items of a group may differ here
kernel void some_have_left(global int *x, global int *y) { if (LID >= 32) return; REDUCE(add); if (LANE == 0) atomic_add(y, r); }

// blocked: depends on the size of a sub-group
kernel void reduced_again(global int *y, int n)
{
    int r = 1;
    for (int k = 0; k < n; k++) {
        r = sub_group_reduce_add(r);
        if (LANE == 0)
            atomic_add(y, r);
    }
}

// blocked: depends on the size of a sub-group
kernel void reduced_again_in_the_step(global int *y, int n)
{
    int r = 1;
    for (int k = 0; k < n; ({ r = sub_group_reduce_add(r); if (LANE == 0) atomic_add(y, r); }))
        k++;
}

// blocked: may order writes at indices that the data gives
kernel void barrier_between_scatters(global const int *bin, global int *out)
{
    local int t[64];
    t[bin[LID]] = 0;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&t[bin[LID ^ 31]]);
    SYNC;
    out[GID] = t[LID];
}

#define PARTS local int parts[256]; REDUCE(add); if (LANE == 0) parts[get_sub_group_id()] = r; SYNC; int all = 0

// blocked: depends on the size of a sub-group
kernel void assumed_count(global int *x) { PARTS; for (int s = 0; s < 8; s++) all += parts[s]; x[GID] = all; }

// blocked: depends on the size of a sub-group
kernel void other_fold(global int *x) { PARTS; for (int s = 0; s < get_num_sub_groups(); s++) all = max(all, parts[s]); x[GID] = all; }

// blocked: depends on the size of a sub-group
kernel void one_part(global int *x) { PARTS; x[GID] = parts[0]; }

// blocked: depends on the size of a sub-group
kernel void shuffled(global int *x) { x[GID] = sub_group_broadcast(x[GID], 0); }
