// Offsets that the data decides, within bounds that keep them in a work-item's or a group's own block.
#define GID get_global_id(0)
#define LID get_local_id(0)
#define GROUP get_group_id(0)

// launch 8
// slice 4:8
// out: write 32..64
kernel void set_before_a_break(global const float *in, global float *out)
{
    int at = 0, found = 0;
    for (int k = 0; k < 8; k++)
        if (in[8 * GID + k] > 0) {
            found = 1;
            at = 8 * GID + k;
            break;
        }
    if (found)
        out[at] = 1;
}

// launch 8
// slice 4:8
// out: write 32..64
kernel void set_with_its_flag(global const float *in, global float *out)
{
    int at = 0;
    bool found = false;
    for (int k = 0; k < 8 && !found; k++)
        if (in[8 * GID + k] > 0) {
            found = true;
            at = 8 * GID + k;
        }
    if (found)
        out[at] = 1;
}

// launch 4x4
// slice 0:4x2:4
// out: write 32..64
kernel void largest_of_a_pool(global const float *in, global float *out)
{
    int at = -1;
    float best = 0;
    for (int v = 0; v < 2; v++)
        for (int u = 0; u < 2; u++) {
            int j = (2 * get_global_id(1) + v) * 8 + 2 * GID + u;
            if (in[j] > best) {
                best = in[j];
                at = j;
            }
        }
    if (at >= 0)
        out[at] = best;
}

// launch 8 last=29
// slice 4:8
// in: read 16..30
kernel void held_at_the_last_row(global const int *in, global int *out, int last)
{
    int y = 4 * GID;
    for (int k = 0; k < 4; k++, y = min(y + 1, last))
        out[GID] += in[y];
}

// launch 64/16 n=10
// slice 16:32
// bins: atomic 11..22
kernel void bisection_that_returns(global const float *edges, global int *bins, int n)
{
    int lo = 0, hi = n - 1, at = -1;
    while (lo <= hi) {
        int m = (lo + hi) >> 1;
        if (edges[m] == GID) {
            at = m;
            break;
        }
        if (edges[m] < GID)
            lo = m + 1;
        else
            hi = m - 1;
    }
    atomic_inc(bins + GROUP * (n + 1) + (at < 0 ? lo : at));
}

// launch 64/16 n=10
// slice 16:32
// bins: atomic 10..20
kernel void bisection_that_keeps_its_answer(global const float *edges, global int *bins, int n)
{
    int lo = 0, hi = n - 1, answer = 0;
    while (lo <= hi) {
        int m = (lo + hi) >> 1;
        if (edges[m] < GID) {
            answer = m;
            lo = m + 1;
        } else
            hi = m - 1;
    }
    atomic_inc(bins + GROUP * n + answer);
}

// launch 64/16
// slice 16:32
// bins: atomic 20..40
kernel void bisection_tested_last(global const float *edges, global int *bins)
{
    size_t lo = 20 * GROUP, hi = lo + 20;
    do {
        size_t m = (lo + hi) / 2;
        if (edges[m] <= GID)
            lo = m;
        else
            hi = m;
    } while (hi - lo > 1);
    atomic_inc(bins + lo);
}

// launch 64/16
// slice 16:32
// bins: atomic 16..32
kernel void code_of_four_tests(global const float *in, global int *bins)
{
    int code = 0;
    for (int b = 0; b < 4; b++)
        code = 2 * code + (in[GID + b + 1] > in[GID]);
    atomic_inc(bins + 16 * GROUP + code);
}

// launch 64/16 n=10
// slice 16:32
// bins: atomic 10..20
kernel void clamped_float(global const float *in, global int *bins, int n)
{
    float scaled = clamp(in[GID] * n, 0.0f, n - 1.0f);
    atomic_inc(bins + n * GROUP + (int)floor(scaled));
}

// launch 64/16
// bins: atomic 0..1000
kernel void float_with_one_bound(global const float *in, global int *bins)
{
    atomic_inc(bins + 10 * GROUP + (int)fmin(in[GID], 9.0f));
}

// launch 64/16
// slice 16:32
// table: atomic 32..64
kernel void ring(global const uint *in, global uint *table, int probes)
{
    uint at = in[GID] & 31;
    for (int k = 0; k < probes; k++) {
        atomic_max(table + 32 * GROUP + at, in[GID]);
        if (++at == 32)
            at = 0;
    }
}

// launch 8
// slice 4:8
// out: read 32..63, write 32..64
// race: none
kernel void insertion(global const float *in, global float *out)
{
    global float *row = out + 8 * GID;
    for (int i = 0; i < 8; i++) {
        int j = i;
        for (; j > 0 && row[j - 1] > in[i]; j--)
            row[j] = row[j - 1];
        row[j] = in[i];
    }
}

// launch 64/16
// race: none
kernel void stack_with_a_limit(global int *io)
{
    local int all[16 * 8];
    local int *stack = all + 8 * LID;
    int depth = 0;
    stack[depth++] = io[GID];
    while (depth > 0) {
        int v = stack[--depth];
        for (int c = 2; c < 5; c++)
            if (v / c > 9 && depth < 8)
                stack[depth++] = v / c;
    }
}

// launch 64/16
// race: all is
kernel void stack_with_no_limit(global int *io)
{
    local int all[16 * 8];
    local int *stack = all + 8 * LID;
    int depth = 0;
    stack[depth++] = io[GID];
    while (depth > 0) {
        int v = stack[--depth];
        for (int c = 2; c < 5; c++)
            if (v / c > 9)
                stack[depth++] = v / c;
    }
}

// launch 16x16/4x4 n=16 upper=1
// slice 0:16x8:16
// a: read 36..136, write 36..136
// race: none
// launch 16x16/4x4 n=16 upper=0
// slice 0:16x8:16
// a: read 100..136, write 100..136
// race: none
kernel void packed_triangle(global float *a, int n, int upper)
{
    int i = GID, j = get_global_id(1);
    if (upper && i <= j)
        a[(j + 1) * j / 2 + i] += 1;
    if (!upper && i >= j)
        a[(2 * n - (j + 1)) * j / 2 + i] += 1;
}

// launch 4x4/2x2
// slice 0:4x2:4
// a: read 3..10 21..36, write 3..10 21..36
// race: none
kernel void triangle_in_two_passes(global float *a)
{
    for (int v = 0; v < 2; v++)
        for (int u = 0; u < 2; u++) {
            int i = 4 * u + GID, j = 4 * v + get_global_id(1);
            if (i <= j)
                a[i <= j ? (j + 1) * j / 2 + i : (i + 1) * i / 2 + j] += 1;
        }
}

// launch 16x16/4x4
// race: a is
kernel void triangle_whose_rows_meet(global float *a)
{
    int i = GID, j = get_global_id(1);
    if (i <= j)
        a[(j - 1) * j / 2 + i] += 1;
}

// launch 64/16
// slice 16:32
// out: write 16..32
// twice: write 0..1000
kernel void slot_from_a_counter(global const float *in, global float *out, global float *twice)
{
    local int count, other;
    if (LID == 0) {
        count = 0;
        other = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (in[GID] > 0)
        out[16 * GROUP + atomic_inc(&count)] = 1;
    twice[32 * GROUP + atomic_inc(&other)] = 1;
    atomic_inc(&other);
}

// launch 16x16/4x4 flip=1
// slice 4:8x4:8
// flat: write 68..69, must 68..69
// last: write 7..8, must 7..8
// chosen: write 102..103, must 102..103
kernel void bases_from_other_leaders(global int *flat, global int *last, global int *chosen, local int *s, int flip)
{
    s[3 + LID] = 0;
    if (get_local_id(1) * get_local_size(0) + LID == 0) {
        s[0] = get_global_id(1) * 16 + GID;
        if (flip)
            s[2] = 3 - GROUP;
        else
            s[2] = GROUP;
        s[2] += 100;
    }
    if (LID == get_local_size(0) - 1)
        s[1] = GID;
    barrier(CLK_LOCAL_MEM_FENCE);
    flat[s[0]] = 1;
    last[s[1]] = 1;
    chosen[s[2]] = 1;
}

// launch 16 n=16
// slice 8:16
// to: write 8..17 25..32, must 8..17 25..32
kernel void directions_as_floats(global float *to, int n)
{
    const float along[2] = {0, 1};
    for (int q = 0; q < 2; q++)
        to[q * n + (GID + (int)along[q]) % n] = 1;
}

// launch 16
// slice 4:8
// to: write 5..9 19..23
kernel void direction_that_bounces(global const int *solid, global float *to)
{
    const int along[2] = {1, -1}, opposite[2] = {1, 0};
    for (int q = 0; q < 2; q++) {
        int d = solid[GID] ? opposite[q] : q;
        to[16 * d + GID + along[d]] = solid[GID];
    }
}

// launch 16 along=[0 1 -1]
// slice 4:8
// to: write 4..8 21..25 35..39, must 4..8 21..25 35..39
kernel void directions_in_a_buffer(constant int *along, global float *to)
{
    for (int q = 0; q < 3; q++)
        to[16 * q + GID + along[q]] = 1;
}

// launch 4 column=[0 1 2 3 50 51 52 53]
// slice 2:4
// x: read 2..4 52..54
kernel void columns_in_planes(global const int *column, global const float *x, global float *y)
{
    for (int k = 0; k < 2; k++)
        y[GID] += x[column[4 * k + GID]];
}

// launch 64/16
// slice 16:32
// fresh: write 32..64, must 32..64
// stale: write 0..1000
// leaders: write 0..1000
// race: none
kernel void base_for_each_tile(global int *fresh, global int *stale, global int *leaders)
{
    local int base, first, own;
    for (int tile = 2 * GROUP, at = LID; tile < 2 * GROUP + 2; tile++, at += 16) {
        if (LID == 0) {
            base = 16 * tile;
            own = at;
            if (tile % 2 == 0)
                first = 16 * tile;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        fresh[base + LID] = 1;
        stale[first + LID] = 1;
        leaders[own] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
