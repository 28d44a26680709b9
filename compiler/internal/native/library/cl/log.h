// The first step of the logarithms.

#define SQRT_HALF BY_TYPE(0x3f3504f3u, 0x3fe6a09e667f3bcdul) // as bits

// split_normal is split for a positive normal x.
static T2 split_normal(T x) {
    U bits = as_U(x) - SQRT_HALF;
    T f = as_T((bits & ((U)1 << FRACTION) - 1) + SQRT_HALF) - 1.0;
#if BITS == 32
    T e = (T)((int)bits >> FRACTION);
#else
    // Most processors cannot shift or convert vectors of signed longs.
    T e = as_T((bits + SIGN) >> FRACTION | as_U(SHIFTER)) - (SHIFTER + 2048);
#endif
    return (T2)(f, e);
}

// split returns (f, e) such that x = (1 + f) * 2^e, with 1 + f from sqrt(1/2) to sqrt(2).
// Where the logarithm of x is infinite or NaN, so is e, and f is finite.
static T2 split(T x) {
    T2 parts = split_normal(x);
    if (!((x >= MIN_NORMAL) & (x < INF))) {
        parts = split_normal(x * 0x1p64);
        T e = x < MIN_NORMAL ? parts.y - 64 : x;
        e = x == 0 ? -INF : e;
        parts.y = x < 0 ? NOT_A_NUMBER : e;
    }
    return parts;
}
