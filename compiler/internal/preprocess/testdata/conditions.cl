// Each condition must come out as it does in clang.
first_token
#define TWO 2
#define HAS(x) defined(x)
#if 1 + TWO * 3 == 7 && (1 ? 2 : 3) == 2 && 7 / -2 == -3 && 7 % -2 == 1 && (6 ^ 3 | 8 & 12) == 13
arithmetic
#endif
#if -1 < 0u
signed_comparison
#elif (1 ? -1 : 0u) > 0 && ~0u >> 127 == 1 && -8 >> 1 == -4
unsigned_comparison
#endif
#if 0xffffffffffffffff > -1 && 1 << 63 > 0 && ULONG_MAX + 1 > 0
wider_than_long
#endif
#if 0 && 1 / 0 || 1 || 1 % 0
unevaluated
#endif
#if 'a' == 97 && '\n' == 10 && '\377' < 0 && '\x41' == 65 && 'ab' == 0x6162 && '\0' == 0 && L'\377' > 0
characters
#endif
#if 010 == 8 && 0b11 == 3 && 0X1fUL == 31 && 1ll
bases
#endif
#if defined TWO && defined(TWO) && !defined UNKNOWN && !UNKNOWN && HAS(UNKNOWN) == 0
defined_forms
#endif
#if true && !false
keywords
#endif
#if INT_MAX == 2147483647 && LONG_MIN < INT_MIN && CHAR_BIT == 8 && __OPENCL_C_VERSION__ == CL_VERSION_1_2 && FLT_MIN_EXP == -125
constants
#endif
#if defined M_PI_F && defined NULL && defined __has_include && defined __LINE__
predefined
#endif
#if __has_include("conditions.cl") && !__has_include(<missing.h>) && __has_attribute(aligned) && !__has_builtin(nothing)
queries
#endif
#if 0
# if garbage (
don't
# else
"#endif /*"
# endif
/*
#else
*/
#unknown
#elif 0
second
#elif 1
third
#elif 1 / 0
fourth
#else
last
#endif trailing
#ifdef UNKNOWN
#elifdef TWO
elifdef
#endif
