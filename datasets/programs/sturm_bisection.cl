// The eigenvalues of a symmetric tridiagonal matrix, one a work-item, by bisection on
// the count of negative pivots. off[0] is not used.
int count_below(__global const float *diagonal, __global const float *off, int n, float x)
{
    float pivot = diagonal[0] - x;
    int count = pivot < 0.0f;
    for (int i = 1; i < n; i++) {
        pivot = diagonal[i] - x - off[i] * off[i] / (pivot == 0.0f ? 1e-20f : pivot);
        count += pivot < 0.0f;
    }
    return count;
}

__kernel void sturm_bisection(__global const float *diagonal, __global const float *off,
                              __global float *eigenvalues, int n, float radius)
{
    int k = get_global_id(0);
    float low = -radius, high = radius;
    for (int step = 0; step < 22; step++) {
        float middle = 0.5f * (low + high);
        if (count_below(diagonal, off, n, middle) > k)
            high = middle;
        else
            low = middle;
    }
    eigenvalues[k] = 0.5f * (low + high);
}
