#define GID get_global_id(0)
#define LID get_local_id(0)

// blocked: blockers.cl:11: t is read with no barrier after another work-item writes it at line 10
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

// blocked: no barrier
kernel void warp_loop(global int *a, local int *t)
{
    t[LID] = a[GID];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = 16; s > 0; s /= 2)
        if (LID < s)
            t[LID] += t[LID + s];
    a[GID] = t[LID];
}

// launch 64/32
// a: read 0..64, write 0..64, must 0..64
kernel void sound_scan(global int *a, local int *t)
{
    int n = get_local_size(0), from = 0;
    t[LID] = a[GID];
    for (int step = 1; step < n; step *= 2, from = 1 - from) {
        barrier(CLK_LOCAL_MEM_FENCE);
        t[(1 - from) * n + LID] = t[from * n + LID];
        if (LID >= step)
            t[(1 - from) * n + LID] += t[from * n + LID - step];
    }
    a[GID] = t[from * n + LID];
}

// launch 64/32
// a: write 0..64, must 0..64
kernel void own_scratch(global int *a, local int *t)
{
    for (int k = 0; k < 4; k++)
        t[4 * LID + k] = k;
    a[GID] = t[4 * LID + 1] + t[4 * LID + 3];
}

// blocked: printf
kernel void prints(global int *a) { printf("%d", a[GID]); }

// launch 4
// a: read 0..1000, write 0..1000
// blocked: inline assembly
kernel void assembly(global int *a) { __asm__ volatile("" ::: "memory"); }

void elsewhere(global int *);

// blocked: elsewhere, which has no body
kernel void undefined(global int *a) { elsewhere(a); }

// blocked: a pointer that comes from none of the kernel's arguments
kernel void forged(ulong address) { ((global int *)address)[GID] = 1; }

// blocked: no barrier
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

// blocked: no barrier
kernel void barrier_skipped_in_warp(local int *t)
{
    for (int s = get_local_size(0) / 2; s > 0; s >>= 1) {
        if (LID < s)
            t[LID] += t[LID + s];
        if (s > 32)
            barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// blocked: no barrier
kernel void warp_by_argument(volatile local int *t, int width)
{
    if (width == 32 && LID < 16) {
        t[LID] += t[LID + 16];
        t[LID] += t[LID + 8];
    }
}

// blocked: no barrier
kernel void tagged_bins(global const uchar *in, volatile local uint *bins)
{
    uint bin = in[GID], tagged;
    do {
        tagged = ((bins[bin] & 0x7ffffff) + 1) | LID << 27;
        bins[bin] = tagged;
    } while (bins[bin] != tagged);
}

// launch 64/32
// a: write 0..64, must 0..64
kernel void sound_volatile_tree(global int *a, volatile local int *t)
{
    for (int s = get_local_size(0) / 2; s > 0; s >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (LID < s)
            t[LID] += t[LID + s];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    a[GID] = t[0];
}

// launch 64/32
// a: write 0..64
kernel void sound_arms(global const int *mode, global int *a, volatile local int *t)
{
    if (mode[0] > 0)
        t[LID] = 1;
    else
        a[GID] = t[LID ^ 1];
}

// blocked: no barrier
kernel void vote(global int *a, volatile local int *any)
{
    any[LID / 32] = 0;
    if (a[GID] > 0)
        any[LID / 32] = 1;
    a[GID] = any[LID / 32];
}

// blocked: no barrier
kernel void exchange(global int *a, global const int *lane, volatile local int *t)
{
    t[LID] = a[GID];
    a[GID] = t[(LID & ~31) + lane[GID]];
}

// blocked: no barrier
kernel void wavefront(global int *a, volatile local int *t)
{
    t[LID] = a[GID];
    a[GID] = t[63 - LID];
}
