// Running this twice on an element, or not at all, shows.
kernel void triple(global int *x) { x[get_global_id(0)] *= 3; }

kernel void spin(global uint *x, int trips)
{
    uint v = x[get_global_id(0)];
    for (int t = 0; t < trips; t++)
        v = v * v + 1;
    x[get_global_id(0)] = v;
}

kernel void transpose(global const int *in, global int *out, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[x * n + y] = in[y * n + x];
}

kernel void add_rows(global int *next, global const int *now, int width)
{
    int i = (get_global_id(1) + 1) * width + get_global_id(0);
    next[i] = now[i - width] + now[i + width];
}

kernel void mirror(read_only image2d_t in, sampler_t sampler, write_only image2d_t out)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagei(out, at, read_imagei(in, sampler, (int2)(get_image_width(in) - 1 - at.x, at.y)));
}

kernel void count(global int *x, global int *scratch)
{
    int i = get_global_id(0);
    x[i] = scratch[i * 4096] = i + 1;
}

kernel void greet(void) { printf("hello\n"); }

kernel void sum(global const uint *in, int n, global uint *out)
{
    uint total = 0;
    for (int i = 0; i < n; i++)
        total += in[i];
    out[0] = total;
}

kernel void print(int n) { printf("number %d\n", n); }
