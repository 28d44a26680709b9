#define GID get_global_id(0)

// An unsigned index wraps at 0, where the guard then fails.
// launch 64 n=64
// slice 0:16
// in: read 0..15
kernel void unsigned_guard(global const int *in, global int *out, uint n)
{
    uint j = (uint)GID - 1;
    if (j < n)
        out[GID] = in[j];
}

// launch 512
// slice 250:260
// out: write 0..4 250..256, must 0..4 250..256
kernel void narrowing(global int *out) { out[(uchar)GID] = 1; }

// The product wraps at 2^32 for a large factor only.
// launch 4 factor=3
// out: write 0..1 3..4 6..7 9..10, must 0..1 3..4 6..7 9..10
// launch 2 factor=0x80000001
// error: writes the first 2147483650 elements
// launch 64 factor=0x9e3779b9
// error: writes the first 4020696200 elements
kernel void wrapping(global int *out, uint factor) { out[(uint)GID * factor] = 1; }

// launch 4 shift=-1
// out: write 0..1000
kernel void huge(global int *out, ulong shift) { out[GID + shift + 1] = 1; }

// A flat index is taken apart, with a ragged row at either end.
// launch 64 w=8 pitch=10
// slice 5:27
// out: write 5..8 10..18 20..28 30..33, must 5..8 10..18 20..28 30..33
kernel void rows(global int *out, int w, int pitch)
{
    int i = GID;
    out[i / w * pitch + i % w] = 1;
}

// launch 4x6 w=4 h=6
// slice 0:4x2:4
// in: read 8..16
// out: write 2..4 8..10 14..16 20..22, must 2..4 8..10 14..16 20..22
kernel void transpose(global const int *in, global int *out, int w, int h)
{
    int2 p = (int2)(GID, get_global_id(1));
    out[mad24(p.x, h, p.y)] = in[mad24(p.y, w, p.x)];
}

// Beyond 24 bits, devices differ.
// launch 4 k=0x1000001
// out: write 0..1000
kernel void beyond24(global int *out, int k) { out[mul24(k, (int)GID + 1)] = 1; }

// A butterfly stays in its block.
// launch 64 half_size=4
// slice 8:16
// data: read 16..32, write 16..32, must 16..32
kernel void butterfly(global int *data, uint half_size)
{
    uint i = GID, low = i & (half_size - 1), j = ((i - low) << 1) + low;
    int a = data[j], b = data[j + half_size];
    data[j] = a + b;
    data[j + half_size] = a - b;
}

// launch 64 bit=4
// slice 16:32
// in: read 16..32
kernel void partner(global const int *in, global int *out, uint bit) { out[GID] = in[GID ^ bit]; }

// launch 4x2x2+10x0x1
// slice 0:4x1:2x1:2
// out: write 12..16, must 12..16
// ids: write 10..14, must 10..14
kernel void offsets(global int *out, global int *ids)
{
    for (uint d = 0; d < 1; d++)
        ids[get_global_id(d)] = 1;
    out[((get_global_id(2) - get_global_offset(2)) * 2 + get_global_id(1)) * 4 + GID - get_global_offset(0)] = 1;
}

constant int taps[3] = {-2, 0, 5};

// launch 64
// slice 16:32
// in: read 14..37
kernel void table(global const int *in, global int *out)
{
    for (int k = 0; k < 3; k++)
        if (GID > 2)
            out[GID] += in[(int)GID + taps[k]];
}

// Two divisions with different shifts must not go on refining each other.
// launch 1000 in[143]
// slice 3:990
// in: read 0..142
kernel void competing(global const int *in, global int *out)
{
    int i = GID;
    out[i] = in[(i / 7 + (i + 1) / 7 + (i + 2) / 7 + (i + 3) / 7 + (i + 4) / 7 + (i + 5) / 7 + (i + 6) / 7) / 7];
}
