// Evaluates c (1 + x + x^2 + ... + x^64) by Horner's rule: 128 operations for
// 12 bytes moved, which leaves a CPU and a GPU behind a bus about even.
kernel void polynomial(global const float *x, global const float *c, global float *out)
{
    size_t i = get_global_id(0);
    float point = x[i], coefficient = c[i], sum = coefficient;
    for (int degree = 0; degree < 64; degree++)
        sum = sum * point + coefficient;
    out[i] = sum;
}
