// Remainders, and the functions that are left to the C library.

#include "library.h"

FN T LIBM(fmod)(T, T);
FN T LIBM(remainder)(T, T);
FN T LIBM(lgamma)(T);
FN T LIBM(tgamma)(T);

FN T __hp_fmod(T x, T y) {
    T a = __fabs(x), b = __fabs(y);
    T quotient = __trunc(a / b); // right, or one too many
    T r = __fma(-quotient, b, a);
    r = flip(r < 0 ? r + b : r, as_U(x));
    if (!((quotient < 1 / EPSILON) & (b < INF))) {
        r = LIBM(fmod)(x, y);
    }
    return r;
}

FN T __hp_remainder(T x, T y) { return LIBM(remainder)(x, y); }

// The quotient has the seven bits that OpenCL asks for.
FN T __hp_remquo(T x, T y, int *quotient) {
    T b = __fabs(y);
    T a = fmod(__fabs(x), 128 * b);
    T r = remainder(a, b);
    int n = r == r ? (int)__rint(a / b - r / b) & 127 : 0;
    *quotient = signbit(x) != signbit(y) ? -n : n;
    return flip(r, as_U(x));
}

FN T __hp_tgamma(T x) { return LIBM(tgamma)(x); }
FN T __hp_lgamma(T x) { return LIBM(lgamma)(x); }

FN T __hp_lgamma_r(T x, int *sign) {
    T below = __floor(x);
    int of_negative = x == below ? 0 : __rint(0.5 * below) == 0.5 * below ? 1 : -1;
    *sign = x <= 0 ? of_negative : 1;
    return lgamma(x);
}

#if BITS == 64
FN T __libm_erf(T);
FN T __libm_erfc(T);

FN T __hp_erf(T x) { return __libm_erf(x); }
FN T __hp_erfc(T x) { return __libm_erfc(x); }
#endif
