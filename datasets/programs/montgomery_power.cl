// Raises 256-bit numbers to the power 65537 modulo one odd number, in Montgomery's form.
#define LIMBS 8

typedef struct {
    uint limb[LIMBS];
} Number;

uint negated_inverse(uint odd)
{
    uint inverse = odd;
    for (int i = 0; i < 4; i++)
        inverse *= 2 - odd * inverse;
    return -inverse;
}

// Returns a b / 2^256 modulo m.
Number product(const Number *a, const Number *b, const Number *m, uint factor)
{
    uint t[LIMBS + 1] = {0};
    for (int i = 0; i < LIMBS; i++) {
        ulong carry = 0;
        for (int j = 0; j < LIMBS; j++) {
            carry += (ulong)a->limb[j] * b->limb[i] + t[j];
            t[j] = carry;
            carry >>= 32;
        }
        ulong top = carry + t[LIMBS];
        uint q = t[0] * factor;
        carry = ((ulong)q * m->limb[0] + t[0]) >> 32;
        for (int j = 1; j < LIMBS; j++) {
            carry += (ulong)q * m->limb[j] + t[j];
            t[j - 1] = carry;
            carry >>= 32;
        }
        top += carry;
        t[LIMBS - 1] = top;
        t[LIMBS] = top >> 32;
    }
    Number reduced;
    long borrow = 0;
    for (int j = 0; j < LIMBS; j++) {
        borrow += (long)t[j] - m->limb[j];
        reduced.limb[j] = borrow;
        borrow >>= 32;
    }
    if (borrow + t[LIMBS] < 0)
        for (int j = 0; j < LIMBS; j++)
            reduced.limb[j] = t[j];
    return reduced;
}

__kernel void montgomery_power(__global const Number *bases, __global Number *powers, Number modulus)
{
    Number base = bases[get_global_id(0)];
    uint factor = negated_inverse(modulus.limb[0]);
    Number power = base;
    for (int i = 0; i < 16; i++)
        power = product(&power, &power, &modulus, factor);
    powers[get_global_id(0)] = product(&power, &base, &modulus, factor);
}
