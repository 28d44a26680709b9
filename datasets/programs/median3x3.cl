// The median of each channel over 3 x 3 pixels: the median of the largest of the
// rows' minima, the median of their medians and the least of their maxima.
uchar4 least(uchar4 a, uchar4 b, uchar4 c) { return min(min(a, b), c); }
uchar4 most(uchar4 a, uchar4 b, uchar4 c) { return max(max(a, b), c); }
uchar4 middle(uchar4 a, uchar4 b, uchar4 c) { return max(min(a, b), min(max(a, b), c)); }

__kernel void median3x3(__global const uchar4 *in, __global uchar4 *out, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    int left = max(x - 1, 0), right = min(x + 1, width - 1);
    __global const uchar4 *top = in + max(y - 1, 0) * width;
    __global const uchar4 *row = in + y * width;
    __global const uchar4 *low = in + min(y + 1, height - 1) * width;
    uchar4 a = top[left], b = top[x], c = top[right];
    uchar4 d = row[left], e = row[x], f = row[right];
    uchar4 g = low[left], h = low[x], i = low[right];
    out[y * width + x] = middle(most(least(a, b, c), least(d, e, f), least(g, h, i)),
                                middle(middle(a, b, c), middle(d, e, f), middle(g, h, i)),
                                least(most(a, b, c), most(d, e, f), most(g, h, i)));
}
