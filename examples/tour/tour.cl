// Three kernels with the same parameters, from one that only streams memory to
// one that only computes. Inputs lie between 0 and 1.

// The minmod limiter of finite-volume methods: the gentler of two slopes, or
// none where they disagree in sign.
kernel void minmod(global const float *left, global const float *right, global float *slope)
{
    size_t i = get_global_id(0);
    float a = left[i] - 0.5f, b = right[i] - 0.5f;
    slope[i] = fmax(0.0f, fmin(a, b)) + fmin(0.0f, fmax(a, b));
}

// Solves Kepler's equation M = E - e sin E for E, by three steps of Newton's method.
kernel void kepler(global const float *mean_anomaly, global const float *eccentricity,
                   global float *anomaly)
{
    size_t i = get_global_id(0);
    float m = mean_anomaly[i], e = 0.5f * eccentricity[i], x = m;
    #pragma unroll
    for (int step = 0; step < 3; step++)
        x -= (x - e * sin(x) - m) / (1.0f - e * cos(x));
    anomaly[i] = x;
}

// The angle of a damped pendulum after 500 steps.
kernel void pendulum(global const float *start, global const float *push, global float *end)
{
    size_t i = get_global_id(0);
    const float dt = 0.01f;
    float angle = start[i], speed = push[i];
    for (int step = 0; step < 500; step++) {
        speed -= dt * (sin(angle) + 0.2f * speed);
        angle += dt * speed;
    }
    end[i] = angle;
}
