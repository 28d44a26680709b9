// The conversion from T to TO. SATURATE and one of RTE, RTZ, RTP and RTN may be defined.

#include "library.h"

// The range of an integer type, as constants that #if can compare.
#define GREATEST(bits, is_signed) (0xfffffffffffffffful >> (64 - (bits) + (is_signed)))
#ifndef SIGNED
#define SIGNED 0
#endif
#ifndef TO_SIGNED
#define TO_SIGNED 0
#endif
#define MAX GREATEST(BITS, SIGNED)
#define TO_MAX GREATEST(TO_BITS, TO_SIGNED)
#define TO_MIN (TO_SIGNED ? -(long)TO_MAX - 1 : 0)

#if TO_REAL && TO_BITS == 16

#include "fixed/half.cl"

// An integer that a float cannot hold is far beyond the greatest half.
#if REAL
#define EXACT T
#else
#define EXACT float
#endif

FN TO __hp_convert(T x) {
#if RTZ
    return as_half(__hp_to_half_rtz((EXACT)x));
#elif RTP
    return as_half(__hp_to_half_rtp((EXACT)x));
#elif RTN
    return as_half(__hp_to_half_rtn((EXACT)x));
#else
    return as_half(__hp_to_half_rte((EXACT)x));
#endif
}

#elif TO_REAL && (RTZ || RTP || RTN) && (REAL ? BITS > TO_BITS : BITS >= TO_BITS)

// The nearest value may need a step, away from zero or towards it.
FN TO __hp_convert(T x) {
    TO near = (TO)x;
#if REAL
    bool above = near > x, below = near < x;
#else
    bool beyond = near >= (TO)MAX; // which rounds up to a power of two
    T back = (T)(beyond ? 0 : near);
    bool above = beyond | (back > x), below = !beyond & (back < x);
#endif
#if RTP
    int step = below ? (x > 0 ? 1 : -1) : 0;
#elif RTN
    int step = above ? (x > 0 ? -1 : 1) : 0;
#else
    int step = (x > 0 ? above : below) ? -1 : 0;
#endif
#if TO_BITS == 32
    return as_float(as_int(near) + step);
#else
    return as_double(as_long(near) + step);
#endif
}

#elif REAL && !TO_REAL

FN TO __hp_convert(T x) {
#if RTE
    x = __rint(x);
#elif RTP
    x = __ceil(x);
#elif RTN
    x = __floor(x);
#endif
#if SATURATE && TO_SIGNED
    x = x == x ? x : 0;
#endif
#if !SATURATE
    return (TO)x;
#elif TO_BITS < 32
    return (TO)(int)__min(__max(x, (T)TO_MIN), (T)TO_MAX);
#else
    bool beyond = x >= 2 * (T)(TO_MAX / 2 + 1);
    TO within = (TO)__max(beyond ? 0 : x, (T)TO_MIN);
    return beyond ? (TO)TO_MAX : within;
#endif
}

#elif SATURATE && !REAL && !TO_REAL

FN TO __hp_convert(T x) {
#if SIGNED && (!TO_SIGNED || TO_BITS < BITS)
    x = max(x, (T)TO_MIN);
#endif
#if MAX > TO_MAX
    x = min(x, (T)TO_MAX);
#endif
    return (TO)x;
}

#else

FN TO __hp_convert(T x) { return (TO)x; }

#endif
