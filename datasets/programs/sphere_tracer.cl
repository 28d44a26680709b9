// Ray tracing of spheres, with a directional light and hard shadows. A sphere
// is its centre, with its radius in w.

// The distance to the first sphere that the ray hits, whose index goes to *hit.
float trace(__global const float4 *spheres, int count, float scale,
            float3 origin, float3 direction, int *hit)
{
    float nearest = INFINITY;
    for (int s = 0; s < count; s++) {
        float3 to = spheres[s].xyz - origin;
        float radius = spheres[s].w * scale;
        float along = dot(to, direction);
        float3 aside = to - along * direction;
        float inside = radius * radius - dot(aside, aside);
        if (inside > 0.0f) {
            float t = along - sqrt(inside);
            if (t > 1e-3f && t < nearest) {
                nearest = t;
                *hit = s;
            }
        }
    }
    return nearest;
}

__kernel void sphere_tracer(__global const float4 *spheres, __global float *picture,
                            int count, float scale, int side)
{
    int x = get_global_id(0), y = get_global_id(1);
    float3 eye = (float3)(0.5f, 0.5f, -1.5f);
    float3 ray = normalize((float3)((x + 0.5f) / side, (y + 0.5f) / side, 0.0f) - eye);
    float3 light = (float3)(0.48f, 0.6f, -0.64f);
    int hit = -1;
    float t = trace(spheres, count, scale, eye, ray, &hit);
    float shade = 0.1f;
    if (hit >= 0) {
        float3 point = eye + t * ray;
        float facing = dot(normalize(point - spheres[hit].xyz), light);
        shade = 0.2f;
        if (facing > 0.0f && isinf(trace(spheres, count, scale, point, light, &hit)))
            shade += 0.8f * facing;
    }
    picture[y * side + x] = shade;
}
