// The means of resamples of one data set, each drawn with replacement by a PCG generator of its own.
typedef struct {
    ulong state, stream;
} Generator;

uint next(Generator *g)
{
    ulong old = g->state;
    g->state = old * 6364136223846793005UL + g->stream;
    return rotate((uint)((old >> 18 ^ old) >> 27), 32u - (uint)(old >> 59));
}

__kernel void bootstrap_means(__global const float *data, __global float *means, uint count, ulong seed)
{
    Generator g = {0, 2 * (ulong)get_global_id(0) + 1};
    next(&g);
    g.state += seed;
    next(&g);
    float sum = 0.0f;
    for (uint draw = 0; draw < count; draw++)
        sum += data[mul_hi(next(&g), count)];
    means[get_global_id(0)] = sum / count;
}
