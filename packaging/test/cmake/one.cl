#include <base.h>

#ifndef __FAST_RELAXED_MATH__
#error OPTIONS did not arrive
#endif

kernel void fill(global int *x) { STEPS; *x = BASE + SUM(N, m); }
