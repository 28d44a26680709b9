// The discrete cosine transform of each 8 x 8 block of an image, as in JPEG: a
// work-group transforms the rows of its block, then the columns.
float basis(int frequency, int position)
{
    float scale = frequency == 0 ? 0.35355339f : 0.5f;
    return scale * cospi((2 * position + 1) * frequency / 16.0f);
}

__kernel void dct8x8(__global const uchar *image, __global float *spectrum, int width)
{
    __local float cosines[8][8], block[8][8], rows[8][8];
    int u = get_local_id(0), v = get_local_id(1);
    int i = get_global_id(1) * width + get_global_id(0);
    cosines[v][u] = basis(v, u);
    block[v][u] = image[i] - 128.0f;
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (int x = 0; x < 8; x++)
        sum += block[v][x] * cosines[u][x];
    rows[v][u] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    sum = 0.0f;
    for (int y = 0; y < 8; y++)
        sum += rows[y][u] * cosines[v][y];
    spectrum[i] = sum;
}
