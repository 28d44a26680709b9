// Variables that a loop changes under a condition, or sets anew.
#define GID get_global_id(0)
#define LID get_local_id(0)
#define GROUP get_group_id(0)

// launch 8x4 pitch=8 height=14
// slice 0:8x2:4
// dst: write 64..112, must 64..112
// direct: dst
// race: none
kernel void stepped_under_a_test(global uchar *dst, int pitch, int height)
{
    int row = 4 * get_global_id(1), at = mad24(row, pitch, (int)GID);
    for (int n = 0; n < 4; n++)
        if (row < height) {
            dst[at] = 1;
            row++;
            at += pitch;
        }
}

// launch 10x4 pitch=8 width=8 height=14
// slice 0:10x2:4
// dst: read 64..112, write 64..112, must 64..112
// direct: dst
// race: none
kernel void pointer_under_a_test(global int *dst, int pitch, int width, int height)
{
    int x = GID, y = 4 * get_global_id(1);
    global int *p = dst + y * pitch + x;
    for (int n = 0; n < 4; n++)
        if (x < width && y < height) {
            *p += 1;
            ++y;
            p += pitch;
        }
}

// launch 8x4 pitch=8 height=16
// slice 0:8x2:4
// dst: write 64..128
kernel void stepped_twice(global uchar *dst, int pitch, int height)
{
    int y = 4 * get_global_id(1);
    global uchar *p = dst + y * pitch + GID;
    for (int n = 0; n < 2; n++) {
        if (y < height) {
            *p = 0;
            p += pitch;
            y++;
        }
        if (y < height) {
            *p = 1;
            p += pitch;
            y++;
        }
    }
}

// Once the test has failed, the row stays where it is.
// launch 1 row=-2
// dst: nothing
kernel void stuck_from_the_start(global int *dst, int row)
{
    for (int n = 0; n < 4; n++)
        if (row >= 0 && row < 8)
            dst[row++] = 1;
}

// launch 8x4 pitch=8
// slice 0:8x2:4
// dst: write 64..128
// direct: dst
kernel void stepped_by_data(global const int *keep, global int *dst, int pitch)
{
    int at = 4 * get_global_id(1) * pitch + GID;
    for (int n = 0; n < 4; n++)
        if (keep[n]) {
            dst[at] = 1;
            at += pitch;
        }
}

// launch 8x8 height=6
// slice 0:8x4:8
// a: write 32..48, must 32..48
// b: write 32..48, must 32..48
// direct: a
// direct: b
kernel void set_and_used_under_one_test(global int *a, global int *b, int height)
{
    int y = get_global_id(1), at;
    global int *p;
    if (y < height) {
        at = y * 8 + GID;
        p = b + at;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (y < height)
        a[at] = *p = 1;
}

// launch 8
// slice 2:4
// out: write 2..4
kernel void set_and_used_by_data(global const int *mask, global int *out)
{
    int at;
    if (mask[GID])
        at = GID;
    if (mask[GID])
        out[at] = 1;
}

static bool positive(float v) { return v > 0; }

// The helper's test is on another float in each call.
// launch 8
// slice 2:4
// same: write 2..4
// other: write 0..1 2..4
kernel void set_and_used_by_a_float(global const float *in, global int *same, global int *other)
{
    float v = in[GID];
    int at = 0, maybe = 0;
    if (v > 0)
        at = GID;
    if (v > 0)
        same[at] = 1;
    if (positive(v))
        maybe = GID;
    if (positive(-v))
        other[maybe] = 1;
}

#define TILE int t = LID, i = (16 - 2 * steps) * (int)GROUP + t - steps

// Tiles overlap, and a flag keeps each to its interior.
// launch 64/16 steps=2
// slice 16:32
// out: write 12..24, must 12..24
kernel void flag_of_the_last_round(global int *out, int steps)
{
    TILE;
    bool done = false;
    for (int s = 0; s < steps; s++)
        done = t > s && t < 15 - s;
    if (done)
        out[i] = 1;
}

// launch 64/16 steps=2
// slice 16:32
// out: write 12..24, must 12..24
kernel void flag_before_a_break(global int *out, int steps)
{
    TILE;
    bool done;
    for (int s = 0; s < steps; s++) {
        done = false;
        if (t >= s + 1 && t <= 14 - s)
            done = true;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (s == steps - 1)
            break;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (done)
        out[i] = 1;
}

// launch 64/16 steps=2
// slice 16:32
// out: write 12..24
kernel void flag_that_is_cleared(global int *out, int steps)
{
    TILE;
    int valid = 1;
    for (int s = 0; s < steps; s++)
        if (t <= s || t >= 15 - s)
            valid = 0;
    if (valid)
        out[i] = 1;
}

// launch 64/16 steps=2
// slice 16:32
// out: write 12..24
kernel void flag_that_stays_set(global int *out, int steps)
{
    TILE;
    int hit = 0;
    for (int s = steps; s < 16 - steps; s++)
        hit |= t == s;
    if (hit)
        out[i] = 1;
}

// launch 8x8
// slice 0:8x2:4
// to: write 16..32 80..96 152..168, must 16..32 80..96 152..168
// direct: to
// race: none
kernel void table_of_neighbours(global int *to)
{
    int x = GID, y = get_global_id(1), w = get_global_size(0), h = get_global_size(1);
    int cell[3] = {y * w + x, y * w + (x + 1) % w, (y + 1) % h * w + x};
    for (int k = 0; k < 3; k++)
        to[k * w * h + cell[k]] = k;
}

constant int2 directions[3] = {(int2)(0, 0), (int2)(1, 0), (int2)(0, 1)};

// launch 8x8 w=8 h=8
// slice 0:8x2:4
// to: write 16..32 80..96 152..168, must 16..32 80..96 152..168
// direct: to
kernel void table_filled_by_a_loop(global int *to, int w, int h)
{
    int x = GID, y = get_global_id(1), cell[3];
    for (int k = 0; k < 3; k++)
        cell[k] = (y + directions[k].y) % h * w + (x + directions[k].x) % w;
    for (int k = 0; k < 3; k++)
        to[k * w * h + cell[k]] = k;
}

// Each iteration has data of its own, so no place is written on both paths.
// launch 1
// out: write 0..2
kernel void table_under_data(global const float *in, global int *out)
{
    int at[2] = {0, 1};
    for (int k = 0; k < 2; k++)
        if (in[k] > 0)
            out[at[k]] = 1;
        else
            out[at[1 - k]] = 2;
}

// launch 64/16
// slice 16:32
// bins: atomic 20..40
// direct: bins
kernel void bisection(global const float *in, global int *bins)
{
    int lo = 0, hi = 20;
    while (hi > lo + 1) {
        int m = (lo + hi) / 2;
        if (in[GID] >= m)
            lo = m;
        else
            hi = m;
    }
    atomic_inc(bins + 20 * GROUP + lo);
}

// launch 64/16 n=20
// slice 16:32
// bins: atomic 20..40
// direct: bins
kernel void lower_bound(global const float *in, global const float *edges, global int *bins, uint n)
{
    size_t lo = 0, hi = n - 1;
    while (lo < hi) {
        size_t m = lo + ((hi - lo) >> 1);
        if (edges[m] < in[GID])
            lo = m + 1;
        else
            hi = m;
    }
    atomic_xchg(bins + n * GROUP + lo, 1);
}

// launch 64/16 n=19
// slice 16:32
// bins: atomic 20..40
kernel void by_length(global const float *in, global const float *edges, global int *bins, int n)
{
    int at = 0;
    for (int left = n; left > 0;) {
        int part = left / 2;
        if (edges[at + part] < in[GID]) {
            at += part + 1;
            left -= part + 1;
        } else
            left = part;
    }
    atomic_inc(bins + 20 * GROUP + at);
}

// launch 64/16
// slice 16:32
// bins: atomic 32..64
kernel void by_halving_steps(global const float *in, global const float *edges, global int *bins)
{
    int at = 0;
    for (int step = 16; step > 0; step >>= 1)
        if (edges[at + step] < in[GID])
            at += step;
    atomic_inc(bins + 32 * GROUP + at);
}

// The ends cross, and the upper one may end below the first.
// launch 1
// a: write 0..21
kernel void ends_that_cross(global const int *in, global int *a)
{
    int lo = 0, hi = 19;
    while (lo <= hi) {
        int m = (lo + hi) / 2;
        if (in[m])
            lo = m + 1;
        else
            hi = m - 1;
    }
    a[hi + 1] = 1;
}

// launch 64/16
// slice 16:32
// nearest: atomic 8..16
// clamped: atomic 8..16
// tested: atomic 8..16
// direct: nearest
// direct: clamped
// direct: tested
kernel void other_bounds(global const float *in, global int *nearest, global int *clamped, global int *tested)
{
    int best = 0, bin = in[GID];
    for (int k = 1; k < 8; k++)
        if (in[k] < in[best])
            best = k;
    atomic_inc(nearest + 8 * GROUP + best);
    atomic_xchg(clamped + 8 * GROUP + clamp(bin, 0, 7), 1);
    if (bin >= 0 && bin < 8)
        atomic_inc(tested + 8 * GROUP + bin);
}

// launch 64/16
// slice 32:64
// a: write 32..64 80..96, must 32..64 80..96
// direct: a
kernel void extra_for_some_groups(global int *a)
{
    a[GID] = 1;
    if (GROUP == 0)
        a[64 + LID] = 2;
    if (GROUP == get_num_groups(0) - 1)
        a[80 + LID] = 3;
}

// launch 64/16
// slice 16:32
// a: write 16..32, must 16..32
// b: write 16..32, must 16..32
// direct: a
// direct: b
// race: none
kernel void base_through_local_memory(global int *a, global int *b)
{
    global int *local base;
    local int shared[2];
    if (LID == 0) {
        base = a + GROUP * 16;
        shared[0] = 16;
        shared[1] = GID;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    base[LID] = 1;
    b[shared[1] + LID] = shared[0];
}

// launch 64/16
// a: write 0..1000
// b: write 0..1000
kernel void base_that_changes(global int *a, global int *b)
{
    local int base, anyones;
    if (LID == 0)
        base = GROUP * 16;
    if (LID % 16 == 3)
        anyones = GID;
    for (int k = 0; k < 2; k++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        a[base] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (LID == 1)
            base = 500;
    }
    b[anyones] = 1;
}

// launch 8 n=16 m=4
// slice 2:4
// a: write 8..16
// b: write 8..16
// c: write 8..16
// d: write 8..27
kernel void stepped_every_few_iterations(global int *a, global int *b, global int *c, global int *d, int n, int m)
{
    int p = 4 * GID, q = p, r = p, s = p;
    for (int j = 8; j < n + 8; j++) {
        if ((j - 7) % 4 == 0)
            a[p++] = 1;
        if (j % m == 1 && a)
            b[q++] = 1;
        if (!(j & 3))
            c[r++] = 1;
        if (2 * j % 4 == 0)
            d[s++] = 1;
    }
}

// launch 64/16
// slice 16:32
// a: write 20..40, must 20..40
// b: write 20..40, must 20..40
// race: none
kernel void tested_after_the_body(global int *a, global int *b)
{
    int i = LID;
    do {
        a[GROUP * 20 + i] = i;
        i += 16;
    } while (i < 20);
    for (i = LID;; i += 16) {
        b[GROUP * 20 + i] = i;
        if (i + 16 >= 20)
            break;
    }
}

// launch 64/16
// slice 16:32
// a: write 16..32, must 16..32
kernel void base_from_the_items_below_one(global int *a)
{
    local int base;
    if (LID < 1)
        base = GID;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[base + LID] = 1;
}
