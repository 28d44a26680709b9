// Exponentials and hyperbolic functions.

#include "library.h"
#include "polynomials.h"
#include "exp.h"

FN T __hp_exp(T x) {
    T shifted = __mad(x, LOG2E, SHIFTER);
    return scale(exp_near(exp_reduce(x, shifted)), shifted);
}

FN T __hp_exp2(T x) {
    T shifted = x + SHIFTER;
    return scale(exp2_near(x - (shifted - SHIFTER)), shifted);
}

FN T __hp_exp10(T x) {
    T high = BY_TYPE(0x1.a934fp1, 0x1.a934f0979a371p1); // of log2(10)
    T low = BY_TYPE(0x1.2f346ep-24, 0x1.7f2495fb7fa6dp-53);
    T shifted = __mad(x, high, SHIFTER);
    T r = __mad(x, low, __fma(x, high, SHIFTER - shifted));
    return scale(exp2_near(r), shifted);
}

// half_expm1 returns (e^x - 1) / 2, for x from -40 to just beyond where e^x overflows.
static T half_expm1(T x) {
    T shifted = __mad(x, LOG2E, SHIFTER);
    T r = exp_reduce(x, shifted);
    T power = as_T((as_U(shifted) << FRACTION) + as_U(0.5));
    return __mad(__mad(r * r, exp_poly(r), r), power, power - 0.5);
}

FN T __hp_expm1(T x) {
    T y = 2 * half_expm1(__max(-40.0, __min(BY_TYPE(89.0, 710.0), x)));
    return __fabs(x) < EPSILON / 4 ? x : y;
}

// half_exp returns e^x / 2, which is finite for a little longer than e^x.
static T half_exp(T x) {
    T shifted = __mad(x, LOG2E, SHIFTER);
    return scale(exp_near(exp_reduce(x, shifted)), shifted - 1);
}

FN T __hp_cosh(T x) {
    T h = half_exp(__fabs(x));
    return h + 0.25 / h;
}

FN T __hp_sinh(T x) {
    T a = __fabs(x);
    T h = half_exp(a);
    T z = a * a;
    T small = __mad(a * z, sinh_poly(z), a);
    T large = h - 0.25 / h;
    return flip(a < 1 ? small : large, as_U(x));
}

FN T __hp_tanh(T x) {
    T a = __fabs(x);
    T h = half_expm1(__min(40.0, a + a));
    return flip(h / (h + 1), as_U(x));
}

#if BITS == 32
FN T __hp_erf(T x) {
    T a = __min(4.0, __fabs(x));
    return copysign(2 * half_expm1(a * erf_poly(a)), x);
}

FN T __hp_erfc(T x) {
    T a = __min(10.25, __fabs(x));
    T inverse = 1 / (a + 2);
    T u = a * inverse;
    T square = a * a;
    T factor = 2 * inverse * __mad(erfc_poly(u), u, 1.0);
    factor = __mad(__fma(-a, a, square), factor, factor); // for the rounding of square
    T y = exp(-square) * factor;
    return x < 0 ? 2 - y : y;
}
#endif
