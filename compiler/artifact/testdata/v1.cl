// The source of v1.artifact and v2.artifact. They are never regenerated: launchers that
// hold one like it must keep working.
typedef struct { int width; uchar shift; } Shape;

kernel void rows(global const int *start, global const float *in, global float *out, global uint *bins,
                 Shape shape, local float *scratch)
{
    int y = get_global_id(0);
    float sum = 0;
    for (int j = start[y]; j < start[y + 1]; j++)
        sum += in[j];
    out[mad24(y, shape.width, 1)] = y % 2 ? sum : -sum;
    atomic_max(bins + (y >> shape.shift), (uint)sum);
}
