// Halves as bits, and the functions of halves that floats would get wrong.

#include "library.h"

FN float __hp_half_to_float(ushort half_bits) {
    uint size = half_bits & 0x7fff;
    uint normal = (size << 13) + (size >= 0x7c00 ? 224 << 23 : 112 << 23);
    uint bits = size < 0x400 ? as_uint((float)(int)size * 0x1p-24f) : normal;
    return as_float(bits | (uint)(half_bits & 0x8000) << 16);
}

// nearest returns the bits of the half that is nearest to |x|.
static uint nearest(float x) {
    uint size = as_uint(x) & 0x7fffffff;
    uint normal = (size - (112 << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    uint subnormal = as_uint(fabs(x) + 0.5f) - as_uint(0.5f); // the sum's last bit is worth 2^-24
    uint bits = fabs(x) < 0x1p-14f ? subnormal : min(normal, 0x7c00u);
    return x != x ? 0x7e00 : bits;
}

static ushort with_sign(uint size, float x) { return (ushort)(size | as_uint(x) >> 16 & 0x8000); }

// directed rounds x away from zero, or towards it.
static ushort directed(float x, bool away) {
    uint bits = nearest(x);
    float got = __hp_half_to_float((ushort)bits);
    return with_sign(away ? bits + (got < fabs(x)) : bits - (got > fabs(x)), x);
}

FN ushort __hp_to_half_rte(float x) { return with_sign(nearest(x), x); }
FN ushort __hp_to_half_rtz(float x) { return directed(x, false); }
FN ushort __hp_to_half_rtp(float x) { return directed(x, x > 0); }
FN ushort __hp_to_half_rtn(float x) { return directed(x, x < 0); }

// to_odd cuts x short, and sets the last bit if that lost anything. The float then rounds as x would.
static float to_odd(double x) {
    float cut = convert_float_rtz(x);
    return as_float(as_uint(cut) | (cut != x));
}

FN ushort __hp_to_half_rte(double x) { return __hp_to_half_rte(to_odd(x)); }
FN ushort __hp_to_half_rtz(double x) { return __hp_to_half_rtz(to_odd(x)); }
FN ushort __hp_to_half_rtp(double x) { return __hp_to_half_rtp(to_odd(x)); }
FN ushort __hp_to_half_rtn(double x) { return __hp_to_half_rtn(to_odd(x)); }

FN half __hp_nan(ushort code) { return as_half((ushort)(code & 0x1ff | 0x7e00)); }
FN float __hp_nan(uint code) { return as_float(code & 0x3fffff | 0x7fc00000); }
FN double __hp_nan(ulong code) { return as_double(code & 0x7ffffffffffff | 0x7ff8000000000000); }

FN int __hp_isnormal(half x) { return (fabs((float)x) >= 0x1p-14f) & isfinite((float)x); }

FN half __hp_fract(half x, half *whole) {
    float below;
    float part = fract((float)x, &below);
    *whole = (half)below;
    return (half)min(part, 0x1.ffcp-1f);
}

FN half __hp_nextafter(half x, half y) {
    float from = x, to = y;
    int next = as_ushort(x) + ((from < to) == (from > 0) ? 1 : -1);
    next = from == 0 ? as_ushort(y) & 0x8000 | 1 : next;
    next = from == to ? as_ushort(y) : isordered(from, to) ? next : 0x7e00;
    return as_half((ushort)next);
}
