// What C leaves open, and a device's compiler may decide either way.
#define GID get_global_id(0)

// After the backward jump, y keeps the first round's x.
// launch 8 in[64] out[64]
// in: read 0..64
// out: write 0..8, must 0..8
kernel void past_a_declaration(global const int *in, global int *out)
{
    int n = 0, sum = 0;
again:;
    int x = n * 16;
    if (n)
        goto use;
    int y = x;
use:
    sum += in[GID + x - y];
    if (++n < 3)
        goto again;
    out[GID] = sum;
}

// launch 8 out[64]
// out: write 0..64
kernel void past_a_loop_head(global int *out)
{
    int n = 0;
again:;
    int x = n * 16;
    if (n)
        goto inside;
    for (int y = x; n < 1;) {
    inside:
        out[GID + x - y] = 1;
        break;
    }
    if (++n < 3)
        goto again;
}

typedef struct { int first, second; } Pair;
typedef struct { int at, seed; } Cursor;

int next(int *i) { return ++*i; }
Pair next_pair(int *i) { return (Pair){++*i, 0}; }
int difference(int a, int b) { return a - b; }
int draw(Cursor *c) { return c->seed *= 5; }

// Clang finds the place of a struct before its value, and that of an int after.
// launch 8 out[64]
// out: write 0..64
kernel void place_or_value_first(global Pair *out)
{
    int i = 2 * GID;
    out[i] = next_pair(&i);
}

// launch 8 a[64] b[64] c[64]
// a: write 0..64
// b: write 0..64
// c: write 0..64
kernel void operands_in_any_order(global int *a, global int *b, global int *c)
{
    int i = 0, j = 0, k = 0;
    a[GID + 8 + difference(next(&i), next(&i))] = 1;
    b[GID + j + next(&j)] = 1;
    Pair p = {.second = next(&k), .first = next(&k)};
    c[GID + p.first] = 1;
}

// Operands that share no bytes, and those that C orders, are followed.
// launch 8
// a: write 0..8, must 0..8
// b: write 3..11, must 3..11
kernel void ordered(global int *a, global int *b)
{
    Cursor c = {GID, 1};
    a[c.at] = draw(&c);
    int i = 0, j = 0;
    b[GID + (next(&i), next(&i)) + next(&j)] = 1;
}

// blocked: a jump out of an operand
kernel void jump_in_an_operand(global int *a, int n)
{
    a[0] = difference(({ if (GID >= n) return; 1; }), a[GID + 1] = 2);
}

// A compiler turns the test into i > -n, which holds where the sum wraps.
// launch 16 n=2147483640 out[16]
// out: write 0..16, must 0..8
// launch 16 n=-4
// out: write 5..16, must 5..16
kernel void sum_overflows(global int *out, int n)
{
    int i = GID;
    if (i + n > 0)
        out[i] = 1;
}

// launch 16 n=2147483640 out[16]
// out: write 8..16, must 8..16
kernel void unsigned_sum_wraps(global int *out, int n)
{
    int i = GID;
    if ((int)((uint)i + n) < 0)
        out[i] = 1;
}

// launch 1 n=1073741824 out[8]
// out: write 0..4, must 0..2
kernel void counter_overflows(global int *out, int n)
{
    for (int j = 1, k = 0; j > 0 && k < 4; j += n, k++)
        out[k] = 1;
}

// launch 8
// out: write 0..8
kernel void member_never_set(global Pair *out)
{
    Pair p;
    p.first = 1;
    out[GID] = p;
}

Pair half_a_pair(int n)
{
    Pair p;
    p.first = n;
    if (n > 4)
        p.second = n;
    return p;
}

// launch 8
// out: write 0..8
kernel void member_set_on_one_path(global Pair *out) { out[GID] = half_a_pair(GID); }

// launch 8
// out: write 0..8
kernel void lane_never_set(global float4 *out)
{
    float4 v;
    v.xyz = 1;
    out[GID] = v * 2;
}

// launch 8
// out: write 0..16
kernel void element_never_set(global float *out)
{
    float t[2];
    t[0] = 1;
    vstore2(vload2(0, t), GID, out);
}

void fill(Pair *p) { p->second = 2; }

// launch 8 n=3
// pairs: write 0..8, must 0..8
// lanes: write 0..8, must 0..8
kernel void all_set(global Pair *pairs, global float4 *lanes, int n)
{
    Pair p;
    if (n > 2)
        p.first = 1;
    else
        p.first = 2;
    fill(&p);
    pairs[GID] = p;
    float4 v, sums[4];
    v.x = 1;
    v.yzw = v.x;
    for (int k = 0; k < 4; k++)
        sums[k] = v;
    lanes[GID] = sums[n];
}

// With 128 bits the mask has all ones. With 64 it would be 0.
// launch 8 bits=64 out[16]
// out: write 0..16
kernel void long_long_mask(global int *out, int bits) { out[GID & ((1ULL << bits) - 1)] = 1; }

// launch 8
// out: write 1..9, must 1..9
kernel void long_long_that_fits(global int *out) { out[(GID * 4ULL + 4) / 4] = 1; }
