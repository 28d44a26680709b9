// Prices of European calls and puts by the Black-Scholes formula.
float normal_cdf(float x)
{
    return 0.5f * erfc(-x * M_SQRT1_2_F);
}

__kernel void black_scholes(__global const float *spot, __global const float *strike,
                            __global const float *years, __global float *call,
                            __global float *put, float rate, float volatility)
{
    size_t i = get_global_id(0);
    float spread = volatility * sqrt(years[i]);
    float d1 = (log(spot[i] / strike[i]) + rate * years[i]) / spread + 0.5f * spread;
    float discounted = strike[i] * exp(-rate * years[i]);
    float price = spot[i] * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
    call[i] = price;
    put[i] = price - spot[i] + discounted;
}
