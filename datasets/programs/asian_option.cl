// Monte Carlo payoffs of an arithmetic Asian call in double precision, one path a work-item.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// A number in (0, 1) from a 64-bit linear congruential generator.
double next_uniform(ulong *state)
{
    *state = *state * 6364136223846793005UL + 1442695040888963407UL;
    return ((*state >> 12) + 0.5) * 0x1p-52;
}

__kernel void asian_option(__global double *payoff, ulong seed, int steps,
                           double spot, double strike, double rate, double volatility)
{
    ulong state = (get_global_id(0) + seed) * 0x9e3779b97f4a7c15UL;
    state ^= state >> 29;
    double dt = 1.0 / steps;
    double drift = (rate - 0.5 * volatility * volatility) * dt;
    double shock = volatility * sqrt(dt);
    double stock = spot, sum = 0.0;
    for (int t = 0; t < steps; t++) {
        double radius = sqrt(-2.0 * log(next_uniform(&state)));
        stock *= exp(drift + shock * radius * cospi(2.0 * next_uniform(&state)));
        sum += stock;
    }
    payoff[get_global_id(0)] = exp(-rate) * fmax(sum / steps - strike, 0.0);
}
