// Circular functions and their inverses.

#include "library.h"
#include "polynomials.h"

// The angle k pi/2 + r is carried as r and shifted = k + SHIFTER.

// Up to REDUCIBLE, three parts of pi/2 are enough, and the choice of k leaves |r| under 0.83.
#define REDUCIBLE BY_TYPE(0x1p20, 0x1p40)

static T quarters(T x) { return __mad(x, BY_TYPE(M_2_PI_F, M_2_PI), SHIFTER); }

// reduce returns r. Every part of pi/2 is positive, which keeps the sign of a zero.
static T reduce(T x, T shifted) {
    T k = shifted - SHIFTER;
    T r = __fma(k, -BY_TYPE(0x1.921fb4p0, 0x1.921fb54442d18p0), x);
    r = __fma(k, -BY_TYPE(0x1.4442dp-24, 0x1.1a62633145c06p-54), r);
    return __mad(k, -BY_TYPE(0x1.84698ap-48, 0x1.c1cd129024e09p-107), r);
}

// sin_near adds 0 to a product that may be -0, so that the result has the sign of r.
static T sin_near(T r) { return __mad(__mad(r * r, sin_poly(r * r), 0.0), r, r); }
static T cos_near(T r) { return __mad(r * r, cos_poly(r * r), 1.0); }

// sine returns the sine of k pi/2 + r, given the low bits of k.
static T sine(T r, U k) {
    T s = sin_near(r), c = cos_near(r);
    return flip(k & 1 ? c : s, k << (BITS - 2));
}

FN T LIBM(sin)(T);
FN T LIBM(cos)(T);
FN T LIBM(tan)(T);

FN T __hp_sin(T x) {
    T shifted = quarters(x);
    T y = sine(reduce(x, shifted), as_U(shifted));
    if (__fabs(x) > REDUCIBLE) {
        y = LIBM(sin)(x);
    }
    return y;
}

FN T __hp_cos(T x) {
    T shifted = quarters(x);
    T y = sine(reduce(x, shifted), as_U(shifted) + 1);
    if (__fabs(x) > REDUCIBLE) {
        y = LIBM(cos)(x);
    }
    return y;
}

FN T __hp_sincos(T x, T *cosine) {
    T shifted = quarters(x);
    T r = reduce(x, shifted);
    T s = sine(r, as_U(shifted)), c = sine(r, as_U(shifted) + 1);
    if (__fabs(x) > REDUCIBLE) {
        s = LIBM(sin)(x);
        c = LIBM(cos)(x);
    }
    *cosine = c;
    return s;
}

FN T __hp_tan(T x) {
    T shifted = quarters(x);
    T r = reduce(x, shifted);
    T s = sin_near(r), c = cos_near(r);
    bool odd = as_U(shifted) & 1;
    T y = (odd ? -c : s) / (odd ? s : c);
    if (__fabs(x) > REDUCIBLE) {
        y = LIBM(tan)(x);
    }
    return y;
}

// sine_pi returns the sine of (a + more/2) pi, for a >= 0. A zero is positive.
static T sine_pi(T a, U more) {
    a = __mad(__rint(0.5 * a), -2.0, a);
    T shifted = __mad(a, 2.0, SHIFTER);
    T r = __mad(shifted - SHIFTER, -0.5, a) * PI;
    return sine(r, as_U(shifted) + more) + 0.0;
}

FN T __hp_sinpi(T x) { return flip(sine_pi(__fabs(x), 0), as_U(x)); }
FN T __hp_cospi(T x) { return sine_pi(__fabs(x), 1); }
FN T __hp_tanpi(T x) { return sinpi(x) / cospi(x); }

// asin_part returns asin(a) for a up to 1/2, and beyond that acos(a) / 2.
static T asin_part(T a) {
    T z = a > 0.5 ? __mad(a, -0.5, 0.5) : a * a;
    T root = __sqrt(z);
    T s = a > 0.5 ? root : a;
    return __mad(s * z, asin_poly(z), s);
}

FN T __hp_asin(T x) {
    T a = __fabs(x);
    T p = asin_part(a);
    return flip(a > 0.5 ? __mad(p, -2.0, HALF_PI) : p, as_U(x));
}

FN T __hp_acos(T x) {
    T a = __fabs(x);
    T p = flip(asin_part(a), as_U(x));
    return a > 0.5 ? __mad(p, 2.0, x < 0 ? PI : 0) : HALF_PI - p;
}

// atan_near returns atan(t), for t from 0 to 1.
static T atan_near(T t) { return __mad(t * (t * t), atan_poly(t * t), t); }

FN T __hp_atan(T x) {
    T a = __fabs(x);
    T inverse = 1 / a;
    T p = atan_near(__min(inverse, a));
    return flip(a > 1 ? HALF_PI - p : p, as_U(x));
}

FN T __hp_atan2(T y, T x) {
    T a = __fabs(x), b = __fabs(y);
    T p = atan_near((b > a ? a : b) / (b > a ? b : a));
    p = a == b ? (a == 0 ? 0 : PI / 4) : p;
    p = b > a ? HALF_PI - p : p;
    p = (S)as_U(x) < 0 ? PI - p : p;
    return flip(p, as_U(y));
}

FN T __hp_asinpi(T x) { return asin(x) / PI; }
FN T __hp_acospi(T x) { return acos(x) / PI; }
FN T __hp_atanpi(T x) { return atan(x) / PI; }
FN T __hp_atan2pi(T y, T x) { return atan2(y, x) / PI; }
