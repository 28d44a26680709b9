// Powers and roots.

#include "library.h"
#include "polynomials.h"
#include "exp.h"
#include "log.h"

// add returns sum + x, where a sum is a high and a low part. Its high part must be 0 or no less than x in size.
static T2 add(T2 sum, T x) {
    T high = sum.x + x;
    return (T2)(high, sum.y + (sum.x - high + x));
}

// wide_log2 returns log2(x) as a high and a low part. With s = f / (2 + f), the
// logarithm of 1 + f is K s + K/3 s^3 + ..., where K = 2 / log(2).
static T2 wide_log2(T x) {
    T k = 2 * LOG2E, k_low = BY_TYPE(0x1.4ae0cp-25, 0x1.777d0ffda0d24p-55);
    T third = BY_TYPE(0x1.ec709ep-1, 0x1.ec709dc3a03fdp-1);
    T2 parts = split(x);
    T f = parts.x;
    T inverse = 1 / (2 + f);
    T s = f * inverse;
    T s_low = __fma(-s, f, __mad(s, -2.0, f)) * inverse;
    T z = s * s;
    T cube = s * z;
    T first = s * k;
    T low = __mad(s_low, __mad(z, k, k), __mad(s, k_low, __fma(s, k, -first)));
#if BITS == 32
    T rest = cube * __mad(z, pow_poly(z), third);
#else
    // A double's exponent multiplies the error by up to 1,000, so the cube needs two parts too.
    T cube_low = __mad(__fma(s, s, -z), s, __fma(s, z, -cube));
    T factor_low = __mad(z, pow_poly(z), 0x1.d27f05548af0cp-55);
    T small = __mad(cube, factor_low, cube_low * third);
    T rest = __mad(cube, third, small);
    low += __fma(cube, third, -rest) + small;
#endif
    return add(add((T2)(parts.y, low), first), rest);
}

// power returns x^y, for a positive finite x and a finite y.
static T power(T x, T y) {
    T2 l = wide_log2(x);
    T shifted = __mad(y, l.x, SHIFTER);
    T r = __mad(y, l.y, __fma(y, l.x, SHIFTER - shifted));
    return scale(exp2_near(r), shifted);
}

static bool ordinary(T x, T y) { return (x > 0) & (x < INF) & (__fabs(y) < INF); }

// at_edges corrects p = power(a, y) where a is 0 or either is infinite or NaN.
static T at_edges(T p, T a, T y) {
    T edge = (a > 1) == (y > 0) ? INF : 0;
    edge = (a == a) & (y == y) ? edge : NOT_A_NUMBER;
    return ordinary(a, y) ? p : edge;
}

FN T __hp_pow(T x, T y) {
    T p = x * x;
    if (y != 2) {
        T a = __fabs(x);
        p = power(a, y);
        if (!ordinary(x, y)) {
            p = (a == 1) & (y == y) ? 1 : at_edges(p, a, y);
            bool whole = __rint(y) == y;
            bool odd = whole & (__rint(0.5 * y) != 0.5 * y);
            p = odd ? flip(p, as_U(x)) : p;
            p = (x < 0) & (x > -INF) & !whole ? NOT_A_NUMBER : p;
            p = (y == 0) | (x == 1) ? 1 : p;
        }
    }
    return p;
}

FN T __hp_powr(T x, T y) {
    T p = power(x, y);
    if (!ordinary(x, y)) {
        p = at_edges(p, x, y);
        p = (x < 0) | (x == 1) | (y == 0) ? NOT_A_NUMBER : p;
    }
    return p;
}

FN double __libm_pow(double, double);

FN T __hp_pown(T x, int n) {
    T square = x * x;
    T p = (n & 1 ? x : 1) * (n & 2 ? square : 1) * (n & 4 ? square * square : 1);
    if ((uint)n > 7) {
        p = pow(x, (T)n);
#if BITS == 32
        if (abs(n) > 1 << 24) { // n is not a float
            p = (T)__libm_pow(x, n);
        }
#endif
    }
    return p;
}

FN T __hp_rootn(T x, int n) {
    T a = __fabs(x);
    T y = 1 / (T)n;
    T2 l = wide_log2(a);
    T shifted = __mad(y, l.x, SHIFTER);
    T y_low = __fma(-y, (T)n, 1.0) * y;
    T r = __mad(y_low, l.x, __mad(y, l.y, __fma(y, l.x, SHIFTER - shifted)));
    T p = at_edges(scale(exp2_near(r), shifted), a, y);
    p = n & 1 ? flip(p, as_U(x)) : p;
    return (n == 0) | (x < 0) & !(n & 1) ? NOT_A_NUMBER : p;
}

// cube_step brings w, within 4% of 1 / cbrt(a), four times as many right digits.
static T cube_step(T w, T a) {
    T e = __mad(-(a * w), w * w, 1.0);
    return __mad(w * e, __mad(__mad(e, 14.0 / 81, 2.0 / 9), e, 1.0 / 3), w);
}

FN T __hp_cbrt(T x) {
    bool small = __fabs(x) < 0x1p-60; // then the last step's residue might be subnormal
    T a = __fabs(x) * (small ? 0x1p96 : 1);
    // The bits of a number are nearly its logarithm.
    int top = (int)(as_U(a) >> (BITS - 32));
    int guess = BY_TYPE(0x54a2fa8c, 0x553ef0ff) - (int)((float)top * (1.0f / 3));
    T w = cube_step(as_T((U)(uint)guess << (BITS - 32)), a);
#if BITS == 64
    w = cube_step(w, a);
#endif
    T y = a * w * w;
    y = __mad(__fma(-(y * y), y, a), w * w * (1.0 / 3), y);
    y = flip(y * (small ? 0x1p-32 : 1), as_U(x));
    return (a > 0) & (a < INF) ? y : x;
}

FN T __hp_hypot(T x, T y) {
    T sum = __mad(x, x, y * y);
    T unit = 1;
    if (!((sum > BY_TYPE(0x1p-100, 0x1p-900)) & (sum < INF))) {
        T factor = sum < 1 ? BY_TYPE(0x1p100, 0x1p600) : BY_TYPE(0x1p-100, 0x1p-600);
        unit = sum < 1 ? BY_TYPE(0x1p-100, 0x1p-600) : BY_TYPE(0x1p100, 0x1p600);
        sum = __mad(x * factor, x * factor, y * factor * (y * factor));
        sum = (__fabs(x) == INF) | (__fabs(y) == INF) ? INF : sum;
    }
    return __sqrt(sum) * unit;
}
