// Solves many tridiagonal systems by Thomas's algorithm. They are interleaved row by row.
#define ROWS 48

__kernel void tridiagonal(__global const float *lower, __global const float *diagonal, __global const float *upper,
                          __global const float *right, __global float *x, int systems)
{
    int s = get_global_id(0);
    float ratio[ROWS];
    float previous_ratio = 0.0f, previous = 0.0f;
    for (int row = 0; row < ROWS; row++) {
        int at = row * systems + s;
        float pivot = diagonal[at] - lower[at] * previous_ratio;
        ratio[row] = previous_ratio = upper[at] / pivot;
        x[at] = previous = (right[at] - lower[at] * previous) / pivot;
    }
    for (int row = ROWS - 2; row >= 0; row--) {
        previous = x[row * systems + s] - ratio[row] * previous;
        x[row * systems + s] = previous;
    }
}
