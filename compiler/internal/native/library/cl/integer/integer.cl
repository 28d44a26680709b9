// The integer functions.

#include "library.h"

// WORD is the unsigned type of 32 or 64 bits that holds a U, and PROMOTED has T's sign too.
#if BITS == 64
#define WORD_BITS 64
#define SIGNED_WORD long
#else
#define WORD_BITS 32
#define SIGNED_WORD int
#endif
#define WORD JOIN(u, SIGNED_WORD)

#if SIGNED
#define PROMOTED SIGNED_WORD
#define MAX ((T)((U)-1 >> 1))
#define MIN ((T)(-MAX - 1))
#else
#define PROMOTED WORD
#define MAX ((T)-1)
#define MIN ((T)0)
#endif

FN PROMOTED __min(PROMOTED, PROMOTED);
FN PROMOTED __max(PROMOTED, PROMOTED);
FN WORD __clz(WORD); // WORD_BITS for 0
FN WORD __popcount(WORD);

FN T __hp_min(T x, T y) { return __min(x, y); }
FN T __hp_max(T x, T y) { return __max(x, y); }
FN T __hp_clamp(T x, T low, T high) { return __min(__max(x, low), high); }
FN U __hp_abs_diff(T x, T y) { return (WORD)__max(x, y) - (WORD)__min(x, y); }
FN T __hp_hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }
FN T __hp_rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }

FN U __hp_abs(T x) {
#if SIGNED
    return __max(x, -x);
#else
    return x;
#endif
}

FN T __hp_clz(T x) { return __clz((U)x) - (WORD_BITS - BITS); }
FN T __hp_ctz(T x) { return __popcount((U)(~x & ((WORD)x - 1))); }
FN T __hp_popcount(T x) { return __popcount((U)x); }

FN T __hp_rotate(T x, T count) {
    WORD bits = (U)x, n = count;
    return bits << (n & (BITS - 1)) | bits >> (-n & (BITS - 1));
}

// swap exchanges neighbouring runs of n bits.
static WORD swap(WORD x, int n) {
    WORD low = (WORD)-1 / (((WORD)1 << n) + 1);
    return (x & low) << n | x >> n & low;
}

FN T __hp_bit_reverse(T x) {
    WORD bits = swap(swap(swap(swap(swap((U)x, 1), 2), 4), 8), 16);
#if BITS == 64
    bits = swap(bits, 32);
#endif
    return bits >> (WORD_BITS - BITS);
}

#if BITS < 32
FN T __hp_add_sat(T x, T y) { return clamp(x + y, (int)MIN, (int)MAX); }
FN T __hp_sub_sat(T x, T y) { return clamp(x - y, (int)MIN, (int)MAX); }
#elif SIGNED
FN T __hp_add_sat(T x, T y) {
    T sum = (U)x + (U)y;
    return ((sum ^ x) & (sum ^ y)) < 0 ? x >> (BITS - 1) ^ MAX : sum;
}

FN T __hp_sub_sat(T x, T y) {
    T difference = (U)x - (U)y;
    return ((x ^ y) & (difference ^ x)) < 0 ? x >> (BITS - 1) ^ MAX : difference;
}
#else
FN T __hp_add_sat(T x, T y) { return x + __min(y, ~x); }
FN T __hp_sub_sat(T x, T y) { return __max(x, y) - y; }
#endif

#if BITS < 64
// WIDE has twice the bits of T, and PRODUCT at least that many.
#if BITS == 8
#define SIGNED_WIDE short
#elif BITS == 16
#define SIGNED_WIDE int
#else
#define SIGNED_WIDE long
#endif
#if SIGNED
#define WIDE SIGNED_WIDE
#else
#define WIDE JOIN(u, SIGNED_WIDE)
#endif
#if BITS == 8
#define PRODUCT PROMOTED
#else
#define PRODUCT WIDE
#endif

FN WIDE __hp_upsample(T high, U low) { return (PRODUCT)high << BITS | low; }
FN T __hp_mul_hi(T x, T y) { return (PRODUCT)x * y >> BITS; }
FN T __hp_mad_sat(T x, T y, T z) { return clamp((PRODUCT)x * y + z, (PRODUCT)MIN, (PRODUCT)MAX); }
#else
FN T __hp_mul_hi(T x, T y) {
    U x0 = x & 0xffffffff, x1 = (U)x >> 32;
    U y0 = y & 0xffffffff, y1 = (U)y >> 32;
    U middle = x1 * y0 + (x0 * y0 >> 32);
    U high = x1 * y1 + (middle >> 32) + ((x0 * y1 + (middle & 0xffffffff)) >> 32);
#if SIGNED
    high -= (U)(x < 0 ? y : 0) + (U)(y < 0 ? x : 0);
#endif
    return high;
}

FN T __hp_mad_sat(T x, T y, T z) {
    U low = (U)x * (U)y + (U)z;
    T high = mul_hi(x, y) + (low < (U)z);
#if SIGNED
    high += z >> 63;
    return high == (T)low >> 63 ? (T)low : high >> 63 ^ MAX;
#else
    return high == 0 ? low : MAX;
#endif
}
#endif

FN T __hp_mad_hi(T x, T y, T z) { return mul_hi(x, y) + z; }

#if BITS == 32
// What these give for operands beyond 24 bits is up to the device.
FN T __hp_mul24(T x, T y) { return x * y; }
FN T __hp_mad24(T x, T y, T z) { return x * y + z; }
#endif

static WORD low_bits(uint count) { return count >= WORD_BITS ? (WORD)-1 : ((WORD)1 << count) - 1; }

FN T __hp_bitfield_insert(T base, T insert, uint offset, uint count) {
    WORD field = low_bits(count) << offset;
    return base & ~field | (WORD)insert << offset & field;
}

FN U __hp_bitfield_extract_unsigned(T base, uint offset, uint count) { return (WORD)base >> offset & low_bits(count); }

FN S __hp_bitfield_extract_signed(T base, uint offset, uint count) {
    SIGNED_WORD top = (WORD)base << (WORD_BITS - offset - count);
    return count == 0 ? 0 : top >> (WORD_BITS - count);
}
