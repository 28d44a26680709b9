// Ray marching through an implicit volume, a gyroid shell, compositing front to
// back until the ray is all but opaque.
float density(float3 p)
{
    float gyroid = native_sin(p.x) * native_cos(p.y) + native_sin(p.y) * native_cos(p.z)
                 + native_sin(p.z) * native_cos(p.x);
    return 1.0f - smoothstep(0.0f, 0.4f, fabs(gyroid));
}

__kernel void volume_render(__global float *picture, int side, int samples, float depth)
{
    int x = get_global_id(0), y = get_global_id(1);
    float3 ray = normalize((float3)((float)x / side - 0.5f, (float)y / side - 0.5f, 0.8f));
    float step = depth / samples;
    float light = 0.0f, clear = 1.0f;
    for (int s = 0; s < samples && clear > 0.002f; s++) {
        float t = (s + 0.5f) * step;
        float absorbed = fmin(2.0f * step * density((float3)(1.0f, 0.5f, 0.0f) + t * ray), 1.0f);
        light += clear * absorbed * (1.0f - t / depth);
        clear *= 1.0f - absorbed;
    }
    picture[y * side + x] = light;
}
