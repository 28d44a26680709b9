// Advances neurons by Hodgkin and Huxley's equations. The gates take exponential steps,
// which are stable at any step size. Voltages are in mV and times in ms.
float relax(float gate, float opening, float closing, float dt)
{
    float settled = opening / (opening + closing);
    return settled + (gate - settled) * exp(-dt * (opening + closing));
}

// x / (1 - exp(-x)), without its removable pole.
float linoid(float x)
{
    return fabs(x) < 1e-4f ? 1.0f : -x / expm1(-x);
}

__kernel void hodgkin_huxley(__global float *voltage, __global float *sodium_on, __global float *sodium_off,
                             __global float *potassium_on, __global const float *current, int steps, float dt)
{
    int i = get_global_id(0);
    float v = voltage[i], m = sodium_on[i], h = sodium_off[i], n = potassium_on[i];
    for (int step = 0; step < steps; step++) {
        m = relax(m, linoid((v + 40.0f) / 10.0f), 4.0f * exp(-(v + 65.0f) / 18.0f), dt);
        h = relax(h, 0.07f * exp(-(v + 65.0f) / 20.0f), 1.0f / (1.0f + exp(-(v + 35.0f) / 10.0f)), dt);
        n = relax(n, 0.1f * linoid((v + 55.0f) / 10.0f), 0.125f * exp(-(v + 65.0f) / 80.0f), dt);
        float sodium = 120.0f * m * m * m * h, potassium = 36.0f * pown(n, 4), leak = 0.3f;
        float driven = current[i] + 50.0f * sodium - 77.0f * potassium - 54.4f * leak;
        v = (v + dt * driven) / (1.0f + dt * (sodium + potassium + leak));
    }
    voltage[i] = v;
    sodium_on[i] = m;
    sodium_off[i] = h;
    potassium_on[i] = n;
}
