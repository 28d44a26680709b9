// The cheap functions of floats and doubles: rounding, signs, exponents and tests.

#include "library.h"

FN T __hp_fabs(T x) { return __fabs(x); }
FN T __hp_floor(T x) { return __floor(x); }
FN T __hp_ceil(T x) { return __ceil(x); }
FN T __hp_trunc(T x) { return __trunc(x); }
FN T __hp_rint(T x) { return __rint(x); }
FN T __hp_sqrt(T x) { return __sqrt(x); }
FN T __hp_fma(T a, T b, T c) { return __fma(a, b, c); }
FN T __hp_mad(T a, T b, T c) { return __mad(a, b, c); }
FN T __hp_copysign(T x, T y) { return flip(__fabs(x), as_U(y)); }

// Adding a full half would round the number just under a half up to 1.
FN T __hp_round(T x) { return __trunc(x + flip(0.5 - EPSILON / 4, as_U(x))); }

FN T __hp_rsqrt(T x) {
#if BITS == 32
    // Dividers are slow and few, so this corrects an estimate by a cubic step.
    T y = __rough_rsqrt(x);
    T e = __fma(-(x * y), y, 1.0);
    y = __mad(y * e, __mad(e, 0.375, 0.5), y);
    if (!(__fabs(e) < 1)) { // the estimate was 0, infinite or NaN
        y = 1 / __sqrt(x);
    }
    return y;
#else
    return 1 / __sqrt(x);
#endif
}

FN T __hp_fmin(T x, T y) { return y != y ? x : __min(x, y); }
FN T __hp_fmax(T x, T y) { return y != y ? x : __max(x, y); }
FN T __hp_fdim(T x, T y) { return x <= y ? 0 : x - y; }
FN T __hp_maxmag(T x, T y) { return __fabs(x) > __fabs(y) ? x : __fabs(y) > __fabs(x) ? y : fmax(x, y); }
FN T __hp_minmag(T x, T y) { return __fabs(x) < __fabs(y) ? x : __fabs(y) < __fabs(x) ? y : fmin(x, y); }

FN T __hp_modf(T x, T *whole) {
    *whole = __trunc(x);
    return copysign(__fabs(x) == INF ? 0 : x - __trunc(x), x);
}

FN T __hp_fract(T x, T *whole) {
    *whole = __floor(x);
    T part = __min(1 - EPSILON / 2, x - __floor(x));
    return (x == 0) | (__fabs(x) == INF) ? flip(0, as_U(x)) : part;
}

static bool has_exponent(T x) { return (x != 0) & (__fabs(x) < INF); }

FN T __hp_frexp(T x, int *exponent) {
    bool subnormal = __fabs(x) < MIN_NORMAL;
    U bits = as_U(x * (subnormal ? 0x1p64 : 1));
    int e = (int)((bits & ~SIGN) >> FRACTION) - (subnormal ? BIAS + 63 : BIAS - 1);
    *exponent = has_exponent(x) ? e : 0;
    return has_exponent(x) ? as_T(bits & ~as_U(INF) | as_U(0.5)) : x;
}

static T two_to(int n) { return as_T((U)(uint)(n + BIAS) << FRACTION); }

// The first product is exact, so a subnormal result is rounded once.
FN T __hp_ldexp(T x, int n) {
    int e;
    T fraction = frexp(x, &e);
    e = clamp(e + clamp(n, -4 * BIAS, 4 * BIAS), 4 - 2 * BIAS, 2 * BIAS);
    return fraction * two_to(e >> 1) * two_to(e - (e >> 1));
}

FN int __hp_ilogb(T x) {
    int e;
    frexp(x, &e);
    return has_exponent(x) ? e - 1 : x == 0 ? FP_ILOGB0 : INT_MAX;
}

FN T __hp_logb(T x) {
    T e = (T)ilogb(x);
    return has_exponent(x) ? e : x == 0 ? -INF : __fabs(x);
}

FN T __hp_nextafter(T x, T y) {
    T next = as_T((x < y) == (x > 0) ? as_U(x) + 1 : as_U(x) - 1);
    next = x == 0 ? flip(as_T((U)1), as_U(y)) : next;
    return x == y ? y : (x == x) & (y == y) ? next : NOT_A_NUMBER;
}

FN T __hp_min(T x, T y) { return __min(y, x); }
FN T __hp_max(T x, T y) { return __max(y, x); }
FN T __hp_clamp(T x, T low, T high) { return __min(__max(x, low), high); }
FN T __hp_degrees(T x) { return x * 57.295779513082321; }
FN T __hp_radians(T x) { return x * 0.017453292519943295; }
FN T __hp_mix(T x, T y, T a) { return __mad(y - x, a, x); }
FN T __hp_step(T edge, T x) { return x < edge ? 0.0 : 1.0; }
FN T __hp_sign(T x) { return x == 0 ? x : x == x ? flip(1, as_U(x)) : 0; }

FN T __hp_smoothstep(T low, T high, T x) {
    T t = clamp((x - low) / (high - low), 0.0, 1.0);
    return t * t * __mad(t, -2.0, 3.0);
}

FN int __hp_isnan(T x) { return x != x; }
FN int __hp_isinf(T x) { return __fabs(x) == INF; }
FN int __hp_isfinite(T x) { return __fabs(x) < INF; }
FN int __hp_isnormal(T x) { return (__fabs(x) >= MIN_NORMAL) & (__fabs(x) < INF); }
FN int __hp_signbit(T x) { return (int)(as_U(x) >> (BITS - 1)); }
FN int __hp_isequal(T x, T y) { return x == y; }
FN int __hp_isnotequal(T x, T y) { return x != y; }
FN int __hp_isgreater(T x, T y) { return x > y; }
FN int __hp_isgreaterequal(T x, T y) { return x >= y; }
FN int __hp_isless(T x, T y) { return x < y; }
FN int __hp_islessequal(T x, T y) { return x <= y; }
FN int __hp_islessgreater(T x, T y) { return (x < y) | (x > y); }
FN int __hp_isordered(T x, T y) { return (x == x) & (y == y); }
FN int __hp_isunordered(T x, T y) { return (x != x) | (y != y); }
