// What every file of the library may use.
//
// Library code is scalar, and runs on many lanes at once. A short ?: costs a select.
// An `if` is skipped when no lane takes it, so that is where rare cases go.

#pragma once
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define FN __attribute__((overloadable))
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)

// The primitives, which the generator supplies. It never fuses a * b + c itself.
//
//   __fma          is always fused
//   __mad          is fused if the processor can do that; results must hold either way
//   __min, __max   are a < b ? a : b and a > b ? a : b, so a NaN in either gives b
//   __rough_rsqrt  is 1 / sqrt of a float, to 11 bits or more; it may take a subnormal for 0
//   __libm_NAME    calls the C library once for each active lane, and is slow

#ifdef T
#define T2 JOIN(T, 2)
#define T3 JOIN(T, 3)
#define T4 JOIN(T, 4)
#define as_T JOIN(as_, T)

// U and S are the integers of T's size.
#if BITS == 8
#define S char
#elif BITS == 16
#define S short
#elif BITS == 32
#define S int
#else
#define S long
#endif
#define U JOIN(u, S)
#define as_U JOIN(as_, U)
#endif

#if REAL
FN T __sqrt(T);
FN T __fma(T, T, T);
FN T __mad(T, T, T);
FN T __floor(T);
FN T __ceil(T);
FN T __trunc(T);
FN T __rint(T);
FN T __fabs(T);
FN float __rough_rsqrt(float);
FN T __min(T, T);
FN T __max(T, T);

// BY_TYPE chooses between what floats and doubles need.
#if BITS == 32
#define BY_TYPE(for_float, for_double) for_float
#define LIBM(name) __libm_##name##f
#else
#define BY_TYPE(for_float, for_double) for_double
#define LIBM(name) __libm_##name
#endif

#define FRACTION BY_TYPE(23, 52) // bits after the point
#define BIAS BY_TYPE(127, 1023)
#define SIGN BY_TYPE(0x80000000u, 0x8000000000000000ul)
#define EPSILON BY_TYPE(FLT_EPSILON, DBL_EPSILON)
#define MIN_NORMAL BY_TYPE(FLT_MIN, DBL_MIN)
#define INF BY_TYPE(INFINITY, HUGE_VAL)
#define NOT_A_NUMBER ((T)NAN)
#define PI BY_TYPE(M_PI_F, M_PI)
#define HALF_PI BY_TYPE(M_PI_2_F, M_PI_2)
#define LN2 BY_TYPE(M_LN2_F, M_LN2)
#define LOG2E BY_TYPE(M_LOG2E_F, M_LOG2E)

// Adding SHIFTER to a small number rounds it to an integer, which the low bits of the sum then hold.
#define SHIFTER BY_TYPE(0x1.8p23, 0x1.8p52)

// flip negates x if the top bit of bits is set.
static T flip(T x, U bits) { return as_T(as_U(x) ^ (bits & SIGN)); }
#endif
