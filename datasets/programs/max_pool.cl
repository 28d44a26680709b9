// The largest of each window of 3 by 3, at a stride of 2, and where it was, for the backward pass.
__kernel void max_pool(__global const float *in, __global float *out, __global uchar *winners, int side)
{
    int x = get_global_id(0), y = get_global_id(1), channel = get_global_id(2);
    __global const float *plane = in + channel * side * side;
    float largest = -INFINITY;
    uchar winner = 0;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++) {
            int column = 2 * x + i - 1, row = 2 * y + j - 1;
            if (column < 0 || row < 0 || column >= side || row >= side)
                continue;
            if (plane[row * side + column] > largest) {
                largest = plane[row * side + column];
                winner = 3 * j + i;
            }
        }
    int at = (channel * (side / 2) + y) * (side / 2) + x;
    out[at] = largest;
    winners[at] = winner;
}
