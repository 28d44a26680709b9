// The height of a pond's surface, a time t after a stone fell in its middle.
kernel void ripple(global float *height, float t)
{
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), rows = get_global_size(1);
    float r = hypot(x - 0.5f * width, y - 0.5f * rows);
    height[y * width + x] = cos(0.05f * r - t) / (1.0f + 0.01f * r);
}
