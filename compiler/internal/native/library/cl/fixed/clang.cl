// Clang's __builtin_ functions, in terms of OpenCL's.

#include "library.h"

FN int __hp___builtin_abs(int x) { return abs(x); }
FN long __hp___builtin_labs(long x) { return abs(x); }
FN long __hp___builtin_llabs(long x) { return abs(x); }
FN int __hp___builtin_clrsb(uint x) { return clz(x ^ (uint)((int)x >> 31)) - 1; }

FN int __hp___builtin_clz(uint x) { return clz(x); }
FN int __hp___builtin_ctz(uint x) { return ctz(x); }
FN int __hp___builtin_popcount(uint x) { return popcount(x); }
FN int __hp___builtin_parity(uint x) { return popcount(x) & 1; }
FN int __hp___builtin_ffs(uint x) { return x == 0 ? 0 : ctz(x) + 1; }

FN int __hp___builtin_clzl(ulong x) { return clz(x); }
FN int __hp___builtin_ctzl(ulong x) { return ctz(x); }
FN int __hp___builtin_popcountl(ulong x) { return popcount(x); }
FN int __hp___builtin_parityl(ulong x) { return popcount(x) & 1; }
FN int __hp___builtin_ffsl(ulong x) { return x == 0 ? 0 : ctz(x) + 1; }

FN int __hp___builtin_clzll(ulong x) { return clz(x); }
FN int __hp___builtin_ctzll(ulong x) { return ctz(x); }
FN int __hp___builtin_popcountll(ulong x) { return popcount(x); }
FN int __hp___builtin_parityll(ulong x) { return popcount(x) & 1; }
FN int __hp___builtin_ffsll(ulong x) { return x == 0 ? 0 : ctz(x) + 1; }

FN uchar __hp___builtin_bitreverse8(uchar x) { return bit_reverse(x); }
FN uchar __hp___builtin_rotateleft8(uchar x, uchar n) { return rotate(x, n); }
FN uchar __hp___builtin_rotateright8(uchar x, uchar n) { return rotate(x, (uchar)-n); }

FN ushort __hp___builtin_bitreverse16(ushort x) { return bit_reverse(x); }
FN ushort __hp___builtin_rotateleft16(ushort x, ushort n) { return rotate(x, n); }
FN ushort __hp___builtin_rotateright16(ushort x, ushort n) { return rotate(x, (ushort)-n); }

FN uint __hp___builtin_bitreverse32(uint x) { return bit_reverse(x); }
FN uint __hp___builtin_rotateleft32(uint x, uint n) { return rotate(x, n); }
FN uint __hp___builtin_rotateright32(uint x, uint n) { return rotate(x, (uint)-n); }

FN ulong __hp___builtin_bitreverse64(ulong x) { return bit_reverse(x); }
FN ulong __hp___builtin_rotateleft64(ulong x, ulong n) { return rotate(x, n); }
FN ulong __hp___builtin_rotateright64(ulong x, ulong n) { return rotate(x, (ulong)-n); }

FN ushort __hp___builtin_bswap16(ushort x) { return x << 8 | x >> 8; }
FN uint __hp___builtin_bswap32(uint x) { return rotate(x & 0xff00ff, 24u) | rotate(x, 8u) & 0xff00ff; }
FN ulong __hp___builtin_bswap64(ulong x) { return upsample(__builtin_bswap32((uint)x), __builtin_bswap32((uint)(x >> 32))); }

#define ELEMENTWISE(T)                                                                 \
    FN T __hp___builtin_elementwise_min(T x, T y) { return y != y ? x : min(y, x); }   \
    FN T __hp___builtin_elementwise_max(T x, T y) { return y != y ? x : max(y, x); }

// These take only operands of the result's type.
#define INTEGER(T)                                                                     \
    ELEMENTWISE(T)                                                                     \
    FN T __hp___builtin_elementwise_abs(T x) { return abs(x); }                        \
    FN bool __hp___builtin_add_overflow(T x, T y, T *r) {                              \
        *r = x + y;                                                                    \
        return *r != add_sat(x, y);                                                    \
    }                                                                                  \
    FN bool __hp___builtin_sub_overflow(T x, T y, T *r) {                              \
        *r = x - y;                                                                    \
        return *r != sub_sat(x, y);                                                    \
    }                                                                                  \
    FN bool __hp___builtin_mul_overflow(T x, T y, T *r) {                              \
        *r = x * y;                                                                    \
        return mul_hi(x, y) != (T)(*r < 0 ? -1 : 0);                                   \
    }

INTEGER(char)
INTEGER(uchar)
INTEGER(short)
INTEGER(ushort)
INTEGER(int)
INTEGER(uint)
INTEGER(long)
INTEGER(ulong)

#define FLOATING(T)                                                                    \
    ELEMENTWISE(T)                                                                     \
    FN T __hp___builtin_elementwise_abs(T x) { return fabs(x); }                       \
    FN T __hp___builtin_elementwise_ceil(T x) { return ceil(x); }                      \
    FN T __hp___builtin_elementwise_floor(T x) { return floor(x); }                    \
    FN T __hp___builtin_elementwise_trunc(T x) { return trunc(x); }                    \
    FN T __hp___builtin_elementwise_roundeven(T x) { return rint(x); }

FLOATING(float)
FLOATING(double)
