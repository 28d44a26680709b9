#define GID get_global_id(0)

// launch 64 n=50
// slice 32:64
// in: read 32..50
// out: write 32..50, must 32..50
// launch 64 n=50 out[49]
// error: buffer out is too small for this range: it has 49 elements (196 bytes), and guards.cl:14 writes the first 50
kernel void early_return(global const int *in, global int *out, int n)
{
    int i = GID;
    if (i >= n)
        return;
    out[i] = in[i];
}

// The guard on a sum of group and local index cuts the last group.
// launch 64/8 n=50
// slice 32:64
// out: write 32..50, must 32..50
kernel void by_group(global int *out, int n)
{
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i < n)
        out[i] = 1;
}

// A write that the data decides is not certain, and so no proof that a buffer is too small.
// launch 64 out[60]
// slice 32:64
// out: write 32..60
kernel void conditional(global const float *in, global float *out)
{
    if (in[GID] > 0)
        out[GID] = 1;
}

// launch 64
// slice 8:16
// out: write 8..16, must 8..16
kernel void both_arms(global const float *in, global float *out)
{
    if (in[GID] > 0 && in[GID] < 1)
        out[GID] = 1;
    else
        out[GID] = 2;
}

// launch 8x8 w=8 h=8
// slice 0:8x0:3
// in: read 1..7 8..24 25..31
// out: write 9..15 17..23, must 9..15 17..23
kernel void stencil(global const float *in, global float *out, int w, int h)
{
    int x = GID, y = get_global_id(1), i = y * w + x;
    if (x == 0 || y == 0 || x == w - 1 || y >= h - 1)
        return;
    out[i] = in[i - 1] + in[i + 1] + in[i - w] + in[i + w];
}

// launch 64 n=64
// slice 0:16
// in: read 0..19
// slice 48:64
// in: read 45..64
kernel void clamped(global const float *in, global float *out, int n)
{
    for (int k = -3; k <= 3; k++)
        out[GID] += in[clamp((int)GID + k, 0, n - 1)];
}

// launch 64 n=64
// slice 0:16
// in: read 0..15 63..64
kernel void periodic(global const float *in, global float *out, int n)
{
    int i = GID;
    out[i] = in[i > 0 ? i - 1 : n - 1] + in[(i + n - 1) % n];
}

// launch 16 mode=1
// a: nothing
// b: write 0..16, must 0..16
// c: write 0..16, must 0..16
// launch 16 mode=7
// b: nothing
// c: write 100..116, must 100..116
kernel void cases(global int *a, global int *b, global int *c, int mode)
{
    int base = 0;
    switch (mode) {
    case 0:
        a[GID] = 1;
        break;
    default:
        base = 100;
        break;
    case 1 ... 3:
        b[GID] = 1;
    case 4:;
    }
    c[base + GID] = 1;
}

// launch 64 who=40
// slice 0:32
// flag: nothing
// slice 32:64
// flag: write 3..4, must 3..4
kernel void one_item(global int *flag, uint who)
{
    if (GID == who)
        flag[3] = 1;
}

// launch 64 n=50
// slice 32:64
// a: write 32..50, must 32..50
// b: write 32..64, must 32..64
kernel void skip(global int *a, global int *b, int n)
{
    if (GID >= n)
        goto done;
    a[GID] = 1;
done:
    b[GID] = 1;
}

// A null pointer is a buffer of no bytes.
// launch 16 bias[0]
// bias: nothing
kernel void optional(global const float *bias, global float *out)
{
    out[GID] = bias ? bias[GID] : 0;
}

// launch 16
// error: reads 1 element (4 bytes) before the start of buffer in
kernel void underrun(global const int *in, global int *out)
{
    out[GID] = in[(int)GID - 1];
}

// launch 64 a[60]
// error: writes the first 64 elements
kernel void padded_overrun(global float3 *a) { a[GID] = 1; }

// launch 64 n=64 in[60]
// error: reads the first 64 elements
kernel void clamped_overrun(global const int *in, global int *out, int n)
{
    for (int k = -1; k <= 1; k++)
        out[GID] += in[clamp((int)GID + k, 0, n - 1)];
}

// launch 8 a[63]
// error: writes the first 64 elements
kernel void triangle_overrun(global int *a)
{
    for (int j = 0; j <= GID; j++)
        a[GID * 8 + j] = 1;
}
