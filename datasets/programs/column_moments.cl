// The count, mean, variance and skewness of each column of a table, in one pass by
// Welford's updates. Negative entries are missing.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void column_moments(__global const float *table, __global double4 *moments, int rows, int columns)
{
    int column = get_global_id(0);
    double count = 0.0, mean = 0.0, second = 0.0, third = 0.0;
    for (int row = 0; row < rows; row++) {
        float x = table[(size_t)row * columns + column];
        if (x < 0.0f)
            continue;
        count += 1.0;
        double deviation = x - mean, step = deviation / count;
        double gain = deviation * step * (count - 1.0);
        mean += step;
        third += gain * step * (count - 2.0) - 3.0 * step * second;
        second += gain;
    }
    moments[column] = (double4)(count, mean, second / (count - 1.0), sqrt(count) * third / (second * sqrt(second)));
}
