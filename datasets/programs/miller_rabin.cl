// Tests odd 32-bit numbers for primality. The bases 2, 7 and 61 decide every one.
uint power_mod(uint base, uint exponent, uint modulus)
{
    ulong result = 1, square = base % modulus;
    for (; exponent; exponent >>= 1) {
        if (exponent & 1)
            result = result * square % modulus;
        square = square * square % modulus;
    }
    return result;
}

bool is_witness(uint base, uint n)
{
    int twos = 31 - clz((n - 1) & (1 - n));
    ulong x = power_mod(base, (n - 1) >> twos, n);
    if (x == 1)
        return false;
    for (int i = 0; i < twos; i++, x = x * x % n)
        if (x == n - 1)
            return false;
    return true;
}

__kernel void miller_rabin(__global const uint *numbers, __global uchar *prime)
{
    size_t i = get_global_id(0);
    uint n = numbers[i] | 1;
    prime[i] = n % 3 && n % 5 && !is_witness(2, n) && !is_witness(7, n) && !is_witness(61, n);
}
