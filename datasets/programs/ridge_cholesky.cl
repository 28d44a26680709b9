// Solves many small least-squares problems with a ridge, through the normal
// equations and their Cholesky factor, in double precision.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define N 6

void factor(double a[N][N])
{
    for (int j = 0; j < N; j++)
        for (int i = j; i < N; i++) {
            double sum = a[i][j];
            for (int k = 0; k < j; k++)
                sum -= a[i][k] * a[j][k];
            a[i][j] = i == j ? sqrt(sum) : sum / a[j][j];
        }
}

void solve(double l[N][N], double *x)
{
    for (int i = 0; i < N; i++) {
        for (int k = 0; k < i; k++)
            x[i] -= l[i][k] * x[k];
        x[i] /= l[i][i];
    }
    for (int i = N - 1; i >= 0; i--) {
        for (int k = i + 1; k < N; k++)
            x[i] -= l[k][i] * x[k];
        x[i] /= l[i][i];
    }
}

// An observation is N inputs and then the target.
__kernel void ridge_cholesky(__global const float *observations, __global double *solutions, int count, double ridge)
{
    size_t problem = get_global_id(0);
    double normal[N][N] = {{0}}, x[N] = {0};
    for (int r = 0; r < count; r++) {
        __global const float *row = observations + (problem * count + r) * (N + 1);
        for (int i = 0; i < N; i++) {
            for (int j = 0; j <= i; j++)
                normal[i][j] += (double)row[i] * row[j];
            x[i] += (double)row[i] * row[N];
        }
    }
    for (int i = 0; i < N; i++)
        normal[i][i] += ridge;
    factor(normal);
    solve(normal, x);
    for (int i = 0; i < N; i++)
        solutions[problem * N + i] = x[i];
}
