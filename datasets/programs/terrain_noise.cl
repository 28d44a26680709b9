// A height map from octaves of gradient noise.
float corner(int x, int y, float dx, float dy)
{
    uint h = (uint)x * 0x8da6b343u + (uint)y * 0xd8163841u;
    h = (h ^ (h >> 15)) * 0x2c1b3c6du;
    return ((int)(h >> 24) - 128) * dx / 128 + ((int)((h >> 16) & 255) - 128) * dy / 128;
}

float gradient_noise(float px, float py)
{
    int x = (int)px, y = (int)py;
    float dx = px - x, dy = py - y;
    float sx = dx * dx * (3.0f - 2.0f * dx), sy = dy * dy * (3.0f - 2.0f * dy);
    float low = mix(corner(x, y, dx, dy), corner(x + 1, y, dx - 1.0f, dy), sx);
    float high = mix(corner(x, y + 1, dx, dy - 1.0f), corner(x + 1, y + 1, dx - 1.0f, dy - 1.0f), sx);
    return mix(low, high, sy);
}

__kernel void terrain_noise(__global float *heights, int width, float frequency, int octaves)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0.0f, amplitude = 1.0f;
    for (int o = 0; o < octaves; o++) {
        sum += amplitude * gradient_noise(x * frequency, y * frequency);
        frequency *= 2.0f;
        amplitude *= 0.5f;
    }
    heights[y * width + x] = sum;
}
