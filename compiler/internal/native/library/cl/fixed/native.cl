// The native_ and half_ functions. The full functions are so short that a rougher
// form would save little, and a GPU's are nearly as exact as these.

#include "library.h"

FN float __hp_native_cos(float x) { return cos(x); }
FN float __hp_native_exp(float x) { return exp(x); }
FN float __hp_native_exp2(float x) { return exp2(x); }
FN float __hp_native_exp10(float x) { return exp10(x); }
FN float __hp_native_log(float x) { return log(x); }
FN float __hp_native_log2(float x) { return log2(x); }
FN float __hp_native_log10(float x) { return log10(x); }
FN float __hp_native_rsqrt(float x) { return rsqrt(x); }
FN float __hp_native_sin(float x) { return sin(x); }
FN float __hp_native_sqrt(float x) { return sqrt(x); }
FN float __hp_native_tan(float x) { return tan(x); }
FN float __hp_native_recip(float x) { return 1 / x; }
FN float __hp_native_divide(float x, float y) { return x / y; }
FN float __hp_native_powr(float x, float y) { return exp2(y == 0 ? 0 : y * log2(x)); }

FN float __hp_half_cos(float x) { return cos(x); }
FN float __hp_half_exp(float x) { return exp(x); }
FN float __hp_half_exp2(float x) { return exp2(x); }
FN float __hp_half_exp10(float x) { return exp10(x); }
FN float __hp_half_log(float x) { return log(x); }
FN float __hp_half_log2(float x) { return log2(x); }
FN float __hp_half_log10(float x) { return log10(x); }
FN float __hp_half_rsqrt(float x) { return rsqrt(x); }
FN float __hp_half_sin(float x) { return sin(x); }
FN float __hp_half_sqrt(float x) { return sqrt(x); }
FN float __hp_half_tan(float x) { return tan(x); }
FN float __hp_half_recip(float x) { return 1 / x; }
FN float __hp_half_divide(float x, float y) { return x / y; }
FN float __hp_half_powr(float x, float y) { return powr(x, y); }
