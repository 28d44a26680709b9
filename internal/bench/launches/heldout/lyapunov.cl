// The Lyapunov exponent of a logistic map whose rate alternates between a pixel's two
// coordinates. The rates stay where orbits settle, so rounding does not grow.
kernel void lyapunov(global float *exponents, int side, int steps)
{
    int column = get_global_id(0), row = get_global_id(1);
    float a = 2.3f + 0.6f * column / side, b = 2.3f + 0.6f * row / side;
    float x = 0.4f, sum = 0;
    for (int step = 0; step < steps; step++) {
        float rate = step & 1 ? a : b;
        sum += log(fabs(rate * (1 - 2 * x)) + 0.01f);
        x = rate * x * (1 - x);
    }
    exponents[row * side + column] = sum / steps;
}
