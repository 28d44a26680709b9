// A comment after "=>" is text that the last pass's dump must have for that line.

kernel void accesses(global float *out, global const float *in, global const int *index, global const float4 *quads, int n, int k)
{
    int i = get_global_id(0);
    float sum = in[k];                      // => once for the gang
    sum += in[i + n];                       // => lanes 4 bytes apart
    sum += in[clamp(i - k, 0, n)];          // => by lane, unless they are 4 bytes apart
    sum += dot(quads[i], quads[i]);         // => load 4x4 // => lanes 16 bytes apart
    int j = index[i];
    out[i] = sum + in[j * 7];               // => by lane
}

kernel void records(global int *out, global const uchar *in)
{
    size_t i = get_global_id(0);
    int sum = in[4 * i] + in[4 * i + 1] + in[4 * i + 3]; // => load 4x1 // => lanes 4 bytes apart
    vstore2((int2)(sum, -sum), i, out);     // => store 2x4 // => lanes 8 bytes apart
}

kernel void edges(global float *out, global const float *in, int width, int n)
{
    int i = get_global_id(0), x = i % width;
    if (i >= n)
        return;
    float left = in[i - x + max(x - 1, 0)]; // => by lane // => lanes 4 bytes apart
    out[i] = left + in[i / width]           // => once for the gang
        + in[3 * i];                        // => lanes 12 bytes apart
}

kernel void branches(global float *out, global const float *in, float a)
{
    int i = get_global_id(0), k;
    if (a > 0)                              // => together
        out[i] = 1;
    if (in[i] > 0)                          // => under masks
        out[i] = 2;
    for (k = 0; k < in[i]; k++)             // => under masks
        a = a * a + sin(in[k]);             // => once for the gang
    out[i] = a + in[k];                     // => by lane
}

kernel void columns(global float *out, global const float *in, int n)
{
    int at = get_global_id(0) * n + get_global_id(1);
    out[at] = in[at];                       // => lanes 4 bytes apart
}

kernel void rows(global float *out, global const float *in, int n)
{
    int first = get_global_id(0) * n;
    float sum = 0;
    for (int j = 0; j < n; j++)
        out[first + j] = sum += in[first + j]; // => load 4x4 // => store 4x4
}

kernel void barriers(global float *out, global const float *in, local float *tile)
{
    int l = get_local_id(0);
    float before = in[get_global_id(0)];    // => [kept across a barrier]
    tile[l] = before;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = before + tile[l ^ 1];
}

kernel void guarded_rows(global int *out, global const int *a, global const int *b, int n)
{
    int first = get_global_id(0) * n, count = 0;
    for (int j = 0; j < n; j++)
        if (a[first + j] > 0)               // => load 4x4
            count += b[first + j];          // => load 4x4
    out[get_global_id(0)] = count;
}

kernel void optional_rows(global int *out, global const int *a, global const int *b, int n, int weighted)
{
    int first = get_global_id(0) * n, count = 0;
    for (int j = 0; j < n; j++)
        if (weighted)
            count += b[first + j];          // => no load 4x4
    out[get_global_id(0)] = count;
}
