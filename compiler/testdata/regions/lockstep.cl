// Kernels that are right only if a warp runs in step.
#define GID get_global_id(0)
#define LID get_local_id(0)

// launch 256/64
// race: lockstep.cl:14: t is read where another work-item may write it at line 13
// usually: t is read
kernel void warp_reduction(global int *a, volatile local int *t)
{
    t[LID] = a[GID];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LID < 32) {
        t[LID] += t[LID + 32];
        t[LID] += t[LID + 16];
    }
    a[GID] = t[LID];
}

// launch 256/64
// race: no barrier
// usually: no barrier
kernel void warp_loop(global int *a, local int *t)
{
    t[LID] = a[GID];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = 16; s > 0; s /= 2)
        if (LID < s)
            t[LID] += t[LID + s];
    a[GID] = t[LID];
}

// launch 256/64
// race: no barrier
// usually: no barrier
kernel void warp_after_tree(global int *a, local int *t)
{
    for (int s = get_local_size(0) / 2; s > 32; s >>= 1) {
        if (LID < s)
            t[LID] += t[LID + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (get_local_size(0) >= 64 && LID < 32) {
        t[LID] += t[LID + 32];
        t[LID] += t[LID + 16];
    }
}

// launch 256/64
// race: no barrier
// usually: no barrier
kernel void barrier_skipped_in_warp(local int *t)
{
    for (int s = get_local_size(0) / 2; s > 0; s >>= 1) {
        if (LID < s)
            t[LID] += t[LID + s];
        if (s > 32)
            barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// launch 256/64 width=16
// race: none
// launch 256/64 width=32
// race: no barrier
kernel void warp_by_argument(volatile local int *t, int width)
{
    if (width == 32 && LID < 16) {
        t[LID] += t[LID + 16];
        t[LID] += t[LID + 8];
    }
}

// launch 256/64
// race: no barrier
// usually: no barrier
kernel void tagged_bins(global const uchar *in, volatile local uint *bins)
{
    uint bin = in[GID], tagged;
    do {
        tagged = ((bins[bin] & 0x7ffffff) + 1) | LID << 27;
        bins[bin] = tagged;
    } while (bins[bin] != tagged);
}

// launch 256/64
// race: no barrier
// usually: no barrier
kernel void vote(global int *a, volatile local int *any)
{
    any[LID / 32] = 0;
    if (a[GID] > 0)
        any[LID / 32] = 1;
    a[GID] = any[LID / 32];
}

// launch 256/64
// race: no barrier
// usually: no barrier
kernel void exchange(global int *a, global const int *lane, volatile local int *t)
{
    t[LID] = a[GID];
    a[GID] = t[(LID & ~31) + lane[GID]];
}

// launch 256/64
// race: no barrier
// usually: no barrier
kernel void wavefront(global int *a, volatile local int *t)
{
    t[LID] = a[GID];
    a[GID] = t[63 - LID];
}

// launch 256/64
// race: t is read
kernel void under_a_guard(global const int *in, global int *out)
{
    local int t[64];
    if (in[GID / 32] > 0) {
        t[LID] = in[GID];
        for (int d = 16; d > 0; d >>= 1) {
            mem_fence(CLK_LOCAL_MEM_FENCE);
            if (LID % 32 < d)
                t[LID] += t[LID + d];
        }
        out[GID] = t[LID];
    }
}

// With or without a local size.
// launch 256/64
// race: t is read
// launch 256
// race: t is read
kernel void global_scratch(global int *t)
{
    for (int d = 16; d > 0; d >>= 1)
        if (GID % 32 < d)
            t[GID] += t[GID + d];
}

// launch 256/64
// race: sum is read
kernel void after_an_atomic(global const int *in, global int *out)
{
    local int sum[2];
    if (LID < 2)
        sum[LID] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&sum[LID / 32], in[GID]);
    out[GID] = sum[LID / 32];
}

// launch 256/64
// race: sum is written
kernel void read_by_an_atomic(global const int *in, global int *out, local int *sum)
{
    atomic_add(&sum[LID / 32], in[GID]);
    out[GID] = atomic_add(&sum[LID / 32], 0);
}

// launch 256/64
// race: no barrier
kernel void swapped_pointers(global int *a)
{
    local int first[64], second[64];
    local int *from = first, *to = second;
    from[LID] = a[GID];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int d = 1; d < 32; d *= 2) {
        to[LID] = from[LID] + (LID % 32 >= d ? from[LID - d] : 0);
        local int *t = from;
        from = to;
        to = t;
    }
    a[GID] = from[LID];
}

// launch 256/64
// race: t is read
kernel void through_an_integer(global int *a, local int *t)
{
    local int *same = (local int *)(size_t)t;
    same[LID] = a[GID];
    a[GID] = same[LID ^ 1];
}

// launch 256/64
// race: none
// launch 256/128
// race: t is read
kernel void for_one_local_size(global int *a, local int *t)
{
    t[LID] = a[GID];
    if (get_local_size(0) != 128)
        barrier(CLK_LOCAL_MEM_FENCE);
    a[GID] = t[LID ^ 1];
}

// launch 1024/256
// race: t is read
kernel void last_warp_of_last_group(global int *a, local int *t)
{
    if (GID >= 992) {
        t[LID] = a[GID];
        a[GID] = t[LID ^ 1];
    }
}

// launch 256/64
// race: t is read
kernel void late_iteration(global int *a, local int *t)
{
    for (int k = 0; k < 1000; k++) {
        t[LID] = a[GID];
        if (k != 777)
            barrier(CLK_LOCAL_MEM_FENCE);
        a[GID] = t[LID ^ 1];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// All read before any writes.
// launch 256/64
// race: a is read
kernel void rotation(global int *a) { a[GID] = a[(GID & ~31) + (GID + 1) % 32]; }

// launch 256/64
// race: t is read
kernel void one_barrier_too_few(global int *a, local int *t)
{
    for (int k = 0; k < 4; k++) {
        t[LID] = a[GID];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[GID] = t[LID ^ 1];
    }
}

// launch 256/64
// race: any is written
kernel void last_write_wins(global int *a, local int *any)
{
    any[LID / 32] = 0;
    if (a[GID] > 0)
        any[LID / 32] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[GID] = any[LID / 32];
}

// launch 32x64/32x4
// race: t is read
kernel void warp_is_a_row(global int *a)
{
    local int t[4][32];
    int y = get_local_id(1), i = get_global_id(1) * 32 + LID;
    t[y][LID] = a[i];
    a[i] = t[y][31 - LID];
}

static int neighbour(local int *t, int v)
{
    t[LID] = v;
    return t[LID ^ 1];
}

// launch 256/64
// race: t is read
kernel void in_a_helper(global int *a, local int *t) { a[GID] = neighbour(t, a[GID]); }

// launch 256/64
// race: t is read
kernel void after_a_backward_goto(global int *a, local int *t)
{
    int k = 0;
again:
    t[LID] = a[GID];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[GID] = t[LID ^ 1];
    if (++k < 4)
        goto again;
}

// launch 256/64
// race: t is read
kernel void parts_of_a_vector(global int *a, local int *t)
{
    t[LID] = a[GID];
    if (LID % 4 == 0)
        a[GID] = vload4(LID / 4, t).w;
}

// launch 256/64
// race: t is read
kernel void at_a_base_from_data(global const int *base, global int *t)
{
    int i = base[GID / 32] + GID % 32;
    if (GID % 32 < 16)
        t[i] += t[i + 16];
    if (GID % 32 < 8)
        t[i] += t[i + 8];
}

// A warp adds 1, where a CPU adds 32.
// launch 256/64
// race: count is read
kernel void all_update_one(global const int *row, global int *count) { count[row[GID / 32]] += 1; }

// launch 256/64
// race: bins is read
kernel void taking_turns(global const uchar *in, global int *bins)
{
    for (int turn = 0; turn < 32; turn++)
        if (GID % 32 == turn)
            bins[GID / 32 * 256 + in[GID]] += 1;
}

// launch 256/64
// race: t is read
kernel void before_a_copy(global int *out, local int *t)
{
    t[LID] = LID;
    event_t e = async_work_group_copy(out + get_group_id(0) * 64, t, 64, 0);
    wait_group_events(1, &e);
}

// launch 256/64 n=192
// race: none
// launch 256/64 n=200
// race: only some work-items of a group may reach the barrier
kernel void leaves_before_a_barrier(global int *a, local int *t, int n)
{
    if (GID >= n)
        return;
    t[LID] = a[GID];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[GID] = t[0];
}

// launch 256/64
// race: s is read
kernel void leader_writes_at_an_index(global const int *index, global int *s, global int *out)
{
    int k = index[GID];
    if (LID % 32 == 0)
        s[k] = GID;
    out[GID] = s[k];
}

// launch 256/64
// race: s is read
kernel void leader_steps_a_counter(global const int *pitch, global int *s, global int *out)
{
    int k = GID / 32 * *pitch;
    out[GID] = s[k] + LID % 32;
    if (LID % 32 == 0)
        s[k] += 32;
}

// launch 256/64
// race: no barrier
kernel void turns_from_the_data(global const int *colour, global const int *index, global int *s)
{
    for (int turn = 0; turn < 32; turn++)
        if (colour[GID] == turn)
            s[index[GID]] += GID;
}

// launch 256/64
// race: no barrier
kernel void sliding_as_far_as_data_says(global const int *taps, global int *a)
{
    for (int j = 0; j < *taps; j++)
        a[GID / 32 * 64 + LID % 32 + j] += j;
}

// launch 256/64
// race: no barrier
kernel void warp_in_one_row(global const int *row, global int *a)
{
    for (int j = row[GID / 32] + LID % 32; j < row[GID / 32 + 1]; j += 32)
        a[j] += a[j + 1];
}

// launch 8/8
// race: t is read
kernel void barrier_only_before_the_write(local int *t, global int *out)
{
    for (int k = 0; k < 2; k++) {
        if (k == 1)
            t[get_local_id(0) + 1] = 1;
        if (k == 0)
            barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = t[get_local_id(0)];
}
