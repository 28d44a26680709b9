// Every image here is 10 pixels wide, so row r is the pixels from 10*r.
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))

constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
constant sampler_t tiled = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;

float4 tap(read_only image2d_t in, sampler_t s, float2 at) { return read_imagef(in, s, at); }

// launch 10x40 in[10x40] out[10x40] radius=2
// slice 0:10x10:20
// in: read 80..220
// out: write 100..200, must 100..200
// slice 0:5x0:1
// in: read 0..30
kernel void window(read_only image2d_t in, write_only image2d_t out, int radius)
{
    float4 sum = 0;
    for (int j = -radius; j <= radius; j++)
        sum += read_imagef(in, edge, (int2)(X, Y) + (int2)(j, j));
    write_imagef(out, (int2)(X, Y), sum);
}

// launch 10x40 a[10x40] b[10x40]
// slice 0:10x10:20
// a: read 100..200
// b: read 90..210
kernel void centres(read_only image2d_t a, read_only image2d_t b, global float4 *out)
{
    float2 at;
    at.x = X;
    at.y = Y;
    at += 0.5f;
    out[10 * Y + X] = tap(a, edge, at) + tap(b, smooth, at);
}

// launch 10x20 in[10x40] scale=2
// slice 0:10x5:10
// in: read 100..200
kernel void shrink(read_only image2d_t in, global float4 *out, float scale)
{
    out[10 * Y + X] = read_imagef(in, smooth, (convert_float2((int2)(X, Y)) + 0.5f) * scale);
}

// launch 10x20 in[10x40] scale=1.5
// slice 0:10x5:10
// in: read 70..150
kernel void truncated(read_only image2d_t in, global float4 *out, float scale)
{
    out[10 * Y + X] = read_imagef(in, (int2)(X, (int)(Y * scale)));
}

// A device may overflow on a coordinate that is far outside, and then clamp it to either edge.
// launch 10x40 in[10x40] shift=1000
// slice 0:10x10:20
// in: read 390..400
// launch 10x40 in[10x40] shift=1e10
// slice 0:10x10:20
// in: read 0..400
// launch 10x40 in[10x40] shift=-1e10
// slice 0:10x10:20
// in: read 0..400
kernel void far_outside(read_only image2d_t in, global float4 *out, float shift)
{
    out[10 * Y + X] = read_imagef(in, edge, (float2)(X, Y + shift));
}

// launch 10x40 in[10x40]
// slice 0:10x0:10
// in: read 0..70 370..400
kernel void wrapped(read_only image2d_t in, global float4 *out)
{
    out[10 * Y + X] = read_imagef(in, tiled, (float2)(0, (Y - 2.5f) / get_image_height(in)));
}

// A sampler that the launch does not describe may reach anything.
// launch 10x40 in[10x40] s=0x19
// slice 0:10x0:10
// in: read 0..70
// launch 10x40 in[10x40]
// slice 0:10x0:10
// in: read 0..400
kernel void mirrored(read_only image2d_t in, sampler_t s, global float4 *out)
{
    out[10 * Y + X] = read_imagef(in, s, (float2)(0, (Y - 2.5f) / 40));
}

// launch 10x40 near[10x40] far[10x40]
// slice 0:10x10:20
// near: read 70..230
// far: read 0..400
kernel void displaced(read_only image2d_t near, read_only image2d_t far, global float2 *flow)
{
    float2 centre = (float2)(X, Y) + 0.5f, by = flow[10 * Y + X];
    flow[10 * Y + X] = tap(near, edge, centre + clamp(by, -3.0f, 3.0f)).xy + tap(far, edge, centre + by).xy;
}

// launch 10x40 in[10x40]
// slice 0:10x10:20
// in: read 0..400
kernel void stepped(read_only image2d_t in, global float4 *out)
{
    float y = Y;
    for (int j = 0; j < 8; j++, y *= 1.5f)
        out[10 * Y + X] += read_imagef(in, edge, (float2)(X, y));
}

// launch 10x40 in[10x40]
// slice 0:10x10:20
// in: read 0..400
kernel void bits(read_only image2d_t in, global float4 *out)
{
    out[10 * Y + X] = read_imagef(in, edge, (int2)(X, as_int(1e-44f * Y)));
}

// launch 10x4x8 volume[10x4x8] layers[10x4x8]
// slice 0:10x1:2x2:4
// volume: read 90..100 130..140
// layers: read 130..140 170..180
kernel void planes(read_only image3d_t volume, read_only image2d_array_t layers, global float4 *out)
{
    int4 at = (int4)(X, Y, get_global_id(2), 0);
    out[X] = read_imagef(volume, edge, at) + read_imagef(layers, edge, at + (int4)(0, 0, 1, 0));
}

// Intel's runtime reads the first pixel for integers with a linear filter.
// launch 10x40 in[10x40]
// slice 0:10x10:20
// in: read 0..400
kernel void integers_filtered(read_only image2d_t in, global float4 *out)
{
    out[10 * Y + X] = read_imagef(in, smooth, (int2)(X, Y));
}

// With normalised coordinates, a driver may scale the layer too.
// launch 4 layers[10x4x4] s=0x12
// slice 1:2
// layers: read 0..10 40..50 80..90
// launch 4 layers[10x4x4] s=0x13
// slice 1:2
// layers: read 10..20 50..60 90..100 130..140
kernel void scaled_layer(read_only image2d_array_t layers, sampler_t s, global float4 *out)
{
    out[X] = read_imagef(layers, s, (float4)(0, 0.375f, X, 0));
}

// launch 64 line[64]
// slice 8:16
// line: read 9..17
kernel void pixels(read_only image1d_t line, global float4 *out) { out[X] = read_imagef(line, edge, X + 1); }
