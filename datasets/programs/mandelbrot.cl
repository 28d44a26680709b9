// Escape times over a window of the Mandelbrot set. Without fused multiply-adds
// all devices round alike, which the chaotic iteration needs.
#pragma OPENCL FP_CONTRACT OFF

__kernel void mandelbrot(__global ushort *escape, int width, float left, float top,
                         float step, int limit)
{
    int x = get_global_id(0), y = get_global_id(1);
    float cr = left + x * step, ci = top + y * step;
    float zr = 0.0f, zi = 0.0f;
    int turns = 0;
    while (turns < limit && zr * zr + zi * zi <= 4.0f) {
        float next = zr * zr - zi * zi + cr;
        zi = 2.0f * zr * zi + ci;
        zr = next;
        turns++;
    }
    escape[y * width + x] = turns;
}
