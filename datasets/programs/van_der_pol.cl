// Integrates van der Pol oscillators by Bogacki and Shampine's pair, each with steps of its own size.
float2 slope(float2 s, float damping)
{
    return (float2)(s.y, damping * (1.0f - s.x * s.x) * s.y - s.x);
}

__kernel void van_der_pol(__global const float *dampings, __global float2 *states, float duration, float allowed)
{
    float damping = dampings[get_global_id(0)];
    float2 s = (float2)(2.0f, 0.0f), k1 = slope(s, damping);
    float left = duration, dt = 0.01f;
    for (int tries = 0; left > 0.0f && tries < 10000; tries++) {
        dt = fmin(dt, left);
        float2 k2 = slope(s + 0.5f * dt * k1, damping);
        float2 k3 = slope(s + 0.75f * dt * k2, damping);
        float2 next = s + dt / 9.0f * (2.0f * k1 + 3.0f * k2 + 4.0f * k3);
        float2 k4 = slope(next, damping);
        float error = dt / 72.0f * length(-5.0f * k1 + 6.0f * k2 + 8.0f * k3 - 9.0f * k4);
        if (error <= allowed) {
            left -= dt;
            s = next;
            k1 = k4;
        }
        dt *= clamp(0.9f * cbrt(allowed / (error + 1e-12f)), 0.2f, 4.0f);
    }
    states[get_global_id(0)] = s;
}
