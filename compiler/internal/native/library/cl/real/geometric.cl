// The geometric functions, which take whole vectors.

#include "library.h"

FN T __hp_dot(T a, T b) { return a * b; }
FN T __hp_dot(T2 a, T2 b) { return __mad(a.x, b.x, a.y * b.y); }
FN T __hp_dot(T3 a, T3 b) { return __mad(a.z, b.z, dot(a.xy, b.xy)); }
FN T __hp_dot(T4 a, T4 b) { return __mad(a.w, b.w, dot(a.xyz, b.xyz)); }

FN T3 __hp_cross(T3 a, T3 b) {
    return (T3)(__mad(a.y, b.z, -(a.z * b.y)), __mad(a.z, b.x, -(a.x * b.z)), __mad(a.x, b.y, -(a.y * b.x)));
}

FN T4 __hp_cross(T4 a, T4 b) { return (T4)(cross(a.xyz, b.xyz), 0); }

// A sum of squares that is out of range is taken again, of the vector times rescue(sum).
static bool in_range(T sum) { return (sum > BY_TYPE(0x1p-100, 0x1p-900)) & (sum < INF); }

// Shrinking no more than it must keeps the smallest lanes from underflow.
static T rescue(T sum) { return sum < 1 ? BY_TYPE(0x1p100, 0x1p600) : BY_TYPE(0x1p-66, 0x1p-514); }

FN T __hp_length(T v) { return __fabs(v); }
FN T __hp_distance(T a, T b) { return __fabs(a - b); }
FN T __hp_normalize(T v) { return __fabs(v) > 0 ? flip(1, as_U(v)) : v; }

// Where a vector has infinite lanes, normalize counts those as 1 and the others as 0.
#define LENGTHS(V)                                                       \
    FN T __hp_length(V v) {                                              \
        T sum = dot(v, v);                                               \
        T root = __sqrt(sum);                                            \
        if (!in_range(sum)) {                                            \
            v *= rescue(sum);                                            \
            root = __sqrt(dot(v, v)) / rescue(sum);                      \
        }                                                                \
        return root;                                                     \
    }                                                                    \
    FN T __hp_distance(V a, V b) { return length(a - b); }               \
    FN V __hp_normalize(V v) {                                           \
        T sum = dot(v, v);                                               \
        if (!in_range(sum)) {                                            \
            v *= rescue(sum);                                            \
            V limit = fabs(v) == INF ? copysign((V)1, v) : v * 0;        \
            v = dot(v, v) == INF ? limit : v;                            \
            sum = dot(v, v);                                             \
            sum = sum == 0 ? 1 : sum;                                    \
        }                                                                \
        return v * rsqrt(sum);                                           \
    }

LENGTHS(T2)
LENGTHS(T3)
LENGTHS(T4)

#if BITS == 32
#define FAST_LENGTHS(V)                                                  \
    FN T __hp_fast_length(V v) { return __sqrt(dot(v, v)); }             \
    FN T __hp_fast_distance(V a, V b) { return fast_length(a - b); }     \
    FN V __hp_fast_normalize(V v) {                                      \
        T sum = dot(v, v);                                               \
        return v * rsqrt(sum == 0 ? 1 : sum);                            \
    }

FAST_LENGTHS(T)
FAST_LENGTHS(T2)
FAST_LENGTHS(T3)
FAST_LENGTHS(T4)
#endif
