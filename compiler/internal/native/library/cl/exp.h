// The steps of the exponentials. Each writes its result as 2^k * p, where p is near
// 1, and carries the integer k as shifted = k + SHIFTER.

// scale returns p * 2^k, for any k and a p from 0.7 to 1.42. If k is huge, p may be anything.
static T scale(T p, T shifted) {
    T k = shifted - SHIFTER;
    U bits = as_U(p) + (as_U(shifted) << FRACTION);
    T y = as_T(bits);
    if (!(__fabs(k) <= BIAS - 2)) {
        // The last 2^64 is a multiplication, which overflows or rounds to a subnormal.
        // Many processors take long over subnormals, so lanes that give 0 avoid them.
        U step = k > 0 ? (U)64 << FRACTION : -((U)64 << FRACTION);
        bool near = __fabs(k) <= BIAS + FRACTION + 2;
        T far = k < 0 ? 0.0 : k * INF;
        y = (near ? as_T(bits - step) : far) * as_T(as_U(1.0) + step);
    }
    return y;
}

// exp_reduce returns x - k log(2). The first part of log(2) is so short that its product is exact.
static T exp_reduce(T x, T shifted) {
    T k = shifted - SHIFTER;
    T r = __mad(k, -BY_TYPE(0x1.62e4p-1, 0x1.62e42fefa4p-1), x);
    return __mad(k, BY_TYPE(-0x1.7f7d1cp-20, 0x1.8432a1b0e2634p-43), r);
}

// exp_near returns e^r, for |r| up to log(2) / 2.
static T exp_near(T r) { return __mad(__mad(exp_poly(r), r, 1.0), r, 1.0); }

// exp2_near returns 2^r, for |r| up to 1/2.
static T exp2_near(T r) { return __mad(__mad(exp2_poly(r), r, LN2), r, 1.0); }
