// Logarithms and inverse hyperbolic functions.

#include "library.h"
#include "polynomials.h"
#include "log.h"

// log_tail returns log(1 + f) - f + extra, for an f from split.
static T log_tail(T f, T extra) {
#if BITS == 32
    return __mad(f * f, log_poly(f), extra);
#else
    T s = f / (2 + f); // log(1 + f) = 2 atanh(s), and 2 s = f - s f
    T z = s * s;
    return __mad(s, __mad(z, atanh_poly(z), -f), extra);
#endif
}

FN T __hp_log(T x) {
    T2 parts = split(x);
    return __mad(parts.y, LN2, log_tail(parts.x, parts.x));
}

FN T __hp_log2(T x) {
    T2 parts = split(x);
    T f = parts.x;
    return parts.y + __mad(f, LOG2E, log_tail(f, 0) * LOG2E);
}

// The constants are in two parts, so that powers of ten give whole numbers.
FN T __hp_log10(T x) {
    T2 parts = split(x);
    T f = parts.x, e = parts.y;
    T log10e = BY_TYPE(M_LOG10E_F, M_LOG10E);
    T low = __mad(f, BY_TYPE(-0x1.5b235ep-27, 0x1.95355baaafad3p-57), e * BY_TYPE(0x1.09f79ep-26, 0x1.e623e2566b02dp-55));
    T y = __mad(f, log10e, __mad(log_tail(f, 0), log10e, low));
    return __fma(e, BY_TYPE(0x1.344134p-2, 0x1.34413509f79fep-2), y);
}

FN T __hp_log1p(T x) {
    T sum = 1 + x;
    T2 parts = split(sum);
    T lost = (x - (sum - 1)) / sum; // what rounding the sum took from its logarithm
    lost = (sum > 0) & (sum < 1 / EPSILON) ? lost : 0;
    T y = __fma(parts.y, LN2, parts.x + log_tail(parts.x, lost));
    return __fabs(x) < EPSILON / 4 ? x : y;
}

// From LARGE on, asinh and acosh are log(2 x).
#define LARGE 0x1p60

FN T __hp_asinh(T x) {
    T a = __fabs(x);
    T square = a * a;
    T t = a + square / (1 + __sqrt(1 + square));
    T y = log1p(a > LARGE ? a : t) + (a > LARGE ? LN2 : 0);
    return flip(y, as_U(x));
}

FN T __hp_acosh(T x) {
    T t = x - 1;
    t += __sqrt(__mad(t, t, t + t));
    T y = log1p(x > LARGE ? x : t) + (x > LARGE ? LN2 : 0);
    return x < 1 ? NOT_A_NUMBER : y;
}

FN T __hp_atanh(T x) {
    T a = __fabs(x);
    return flip(0.5 * log1p((a + a) / (1 - a)), as_U(x));
}
