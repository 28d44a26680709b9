kernel void other() {}

kernel void every(global float *a, global float *b, global int *c, global float *d, global int *e, global float4 *f,
                  global int *g, global int *h, global int *i, local int *j, int k, int2 l)
{
    int row[WIDTH];
}
