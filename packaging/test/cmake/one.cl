#include <base.h>

#ifndef __FAST_RELAXED_MATH__
#error OPTIONS did not arrive
#endif

kernel void fill(global int *x) { x[get_global_id(0)] = BASE + SUM(N, M); }
