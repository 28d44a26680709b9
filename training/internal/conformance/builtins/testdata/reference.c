/* Measures errors in units in the last place, against long doubles. T is the type
   under test, and CASES holds an expression for each function. The arguments are a
   function's number and a count. The input is that many of x, y, z, n and the result;
   the output is that many errors, as doubles. */
#define _GNU_SOURCE
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#if LDBL_MANT_DIG < 64
#error "long double is too short"
#endif

typedef long double wide;
#define BY_TYPE(for_float, for_double) (sizeof(T) == 4 ? (for_float) : (for_double))
#define DIGITS BY_TYPE(FLT_MANT_DIG, DBL_MANT_DIG)
#define MIN_EXP BY_TYPE(FLT_MIN_EXP, DBL_MIN_EXP)
#define MAX_EXP BY_TYPE(FLT_MAX_EXP, DBL_MAX_EXP)

static wide sin_pi(wide x)
{
    wide r = remainderl(x, 2);
    r = fabsl(r) > 0.5 ? copysignl(1, r) - r : r;
    return r == 0 ? copysignl(0, x) : sinl(r * M_PIl);
}

static wide cos_pi(wide x) { return sinl((0.5 - fabsl(remainderl(x, 2))) * M_PIl); }

static wide pow_r(wide x, wide y)
{
    int undefined = x < 0 || isnan(x) || isnan(y) || ((x == 0 || isinf(x)) && y == 0) || (x == 1 && isinf(y));
    return undefined ? NAN : powl(fabsl(x), y);
}

static wide root_n(wide x, int n)
{
    if (n == 0 || (x < 0 && n % 2 == 0))
        return NAN;
    wide root = powl(fabsl(x), 1.0L / n);
    return n % 2 ? copysignl(root, x) : root;
}

static wide fraction(wide x)
{
    if (x == 0 || isinf(x))
        return copysignl(0, x);
    return isnan(x) ? x : fminl(x - floorl(x), 1 - ldexpl(1, -DIGITS));
}

static int exponent(wide x) { return isfinite(x) && x != 0 ? ilogbl(x) + 1 : 0; }

static int quotient(wide x, wide y)
{
    if (!isfinite(x) || !isfinite(y) || y == 0)
        return 0;
    wide a = fmodl(fabsl(x), 128 * fabsl(y));
    int bits = (int)rintl((a - remainderl(a, y)) / fabsl(y)) % 128;
    return !signbit(x) != !signbit(y) ? -bits : bits;
}

static int gamma_sign(wide x)
{
    int sign;
    lgammal_r(x, &sign);
    return x <= 0 && x == floorl(x) ? 0 : sign;
}

static wide reference(int function, wide x, wide y, wide z, int n)
{
    switch (function) {
        CASES
    }
    abort();
}

/* NaNs, infinities and zeros must be exact, with their signs. Otherwise an infinity
   counts as the power of two that follows the greatest number. */
static double error(T got, wide want)
{
    if (isnan(want) || isnan(got))
        return isnan(want) && isnan(got) ? 0 : INFINITY;
    if (want == 0 || isinf(want))
        return got == want && !signbit(got) == !signbit(want) ? 0 : INFINITY;
    if (isinf(got) && got == (T)want)
        return 0;
    wide value = isinf(got) ? copysignl(ldexpl(1, MAX_EXP), got) : got;
    return (double)ldexpl(fabsl(value - want), DIGITS - (exponent(want) > MIN_EXP ? exponent(want) : MIN_EXP));
}

static void *receive(size_t count, size_t size)
{
    void *data = calloc(count, size);
    if (!data || fread(data, size, count, stdin) != count)
        abort();
    return data;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int function = atoi(argv[1]);
    size_t count = (size_t)atol(argv[2]);
    T *x = receive(count, sizeof *x), *y = receive(count, sizeof *y), *z = receive(count, sizeof *z);
    int *n = receive(count, sizeof *n);
    T *got = receive(count, sizeof *got);
    for (size_t i = 0; i < count; i++) {
        double e = error(got[i], reference(function, x[i], y[i], z[i], n[i]));
        fwrite(&e, sizeof e, 1, stdout);
    }
    return fflush(stdout) != 0;
}
