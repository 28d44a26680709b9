#define GID get_global_id(0)

typedef struct { global float *data; int pitch; } View;

static void locate(const View *v, int x, int y, global float **at) { *at = v->data + y * v->pitch + x; }

// launch 4x4 pitch=10
// slice 0:4x1:3
// out: write 10..14 20..24, must 10..14 20..24
kernel void through_struct(global float *out, int pitch)
{
    View v = {out, pitch};
    global float *p;
    locate(&v, GID, get_global_id(1), &p);
    *p = 1;
}

// launch 8 which=1
// a: nothing
// b: write 0..8, must 0..8
kernel void chosen(global int *a, global int *b, int which)
{
    global int *both[2] = {a, b};
    both[which][GID] = 1;
}

// launch 8
// slice 1:2
// bytes: write 20..36, must 20..36
kernel void cast(global uchar *bytes) { ((global float4 *)(bytes + 4))[GID] = 0; }

typedef struct { char tag; int value; } Padded;

// A store may skip padding, so it does not certainly overwrite its element.
// launch 8
// slice 1:3
// whole_struct: write 1..3
// member: write 1.5..2 2.5..3, must 1.5..2 2.5..3
// three: write 1..3
// lane: read 1..3, write 1.25..1.5 2.25..2.5, must 1.25..1.5 2.25..2.5
kernel void partly(global Padded *whole_struct, global Padded *member, global float3 *three, global float4 *lane)
{
    Padded p = {1, 2};
    whole_struct[GID] = p;
    member[GID].value = 1;
    three[GID] = 0;
    lane[GID].y = 1;
}

// launch 8
// a: write 0..1000
// b: read 0..8
// whole: a
kernel void laundered(global int *a, global const int *b)
{
    *(global int *)((size_t)a + 4 * GID) = b[GID];
}

// whole: a
// whole: b
kernel void compared(global int *a, global int *b) { a[GID] = a == b; }

// launch 32/8
// slice 8:16
// in: read 8..16
// out: write 1..2 5..6 9..10, must 1..2 5..6 9..10
kernel void copies(global const int *in, global int *out, local int *tile)
{
    event_t e = async_work_group_copy(tile, in + get_group_id(0) * 8, 8, 0);
    wait_group_events(1, &e);
    e = async_work_group_strided_copy(out + get_group_id(0), tile, 3, 4, 0);
    wait_group_events(1, &e);
}

// launch 8
// slice 2:4
// cosine: write 2..4
// packed: write 6..12, must 6..12
// bins: atomic 0..64
kernel void builtins(global float *cosine, global half *packed, global const uchar *in, global int *bins)
{
    vstore_half3((float3)sincos(1.0f, cosine + GID), GID, packed);
    atomic_inc(bins + in[GID] / 4);
}

// launch 8x8 in[6x6] out[6x6]
// slice 0:8x4:8
// in: read 24..36
// out: write 24..36, must 24..36
kernel void pixels(read_only image2d_t in, write_only image2d_t out)
{
    int2 p = (int2)(GID, get_global_id(1));
    if (p.x < get_image_width(out) && p.y < get_image_dim(out).y)
        write_imagef(out, p, read_imagef(in, p));
}

// launch 16 radius=2
// slice 4:8
// in: read 2..10
// out: write 8..16
kernel void stated(global const int *in, global const int *index, global int *out, int radius)
{
    int i = GID;
#pragma hpart reads in[i - radius : i + radius + 1]
#pragma hpart writes out[2 * get_global_id(0) : 2 * i + 2]
    out[index[i]] = in[index[i]];
}

// The input is read in the first pass only, and the two others take turns.
// launch 8
// slice 2:4
// const: in
// in: read 2..4
// a: read 2..4, write 2..4, must 2..4
// b: read 2..4, write 2..4, must 2..4
// race: none
kernel void passes(global const int *in, global int *a, global int *b)
{
    global int *from = (global int *)in;
    for (int pass = 0; pass < 3; pass++) {
        a[GID] = from[GID] + 1;
        from = a;
        global int *t = a;
        a = b;
        b = t;
    }
}

// A pointer that is lost from sight writes no const buffer, unless a cast lets it.
// launch 8
// const: in
// out: read 0..1000, write 0..1000
kernel void lost_among_gotos(global const int *in, global int *out)
{
    global const int *from = in;
    global int *to = out;
again:
    *to = *from;
    from = to++;
    if (*from)
        goto again;
}

// launch 8
// in: write 0..1000
kernel void const_cast_away(global const int *in) { *(global int *)((size_t)in + 4) = 1; }
