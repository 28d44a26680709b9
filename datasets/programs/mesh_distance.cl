// The distance from each point to the nearest of a list of triangles.
typedef struct {
    float3 a, b, c;
} Triangle;

float squared(float3 v) { return dot(v, v); }

float to_segment(float3 from_start, float3 along)
{
    return squared(from_start - along * clamp(dot(from_start, along) / squared(along), 0.0f, 1.0f));
}

float to_triangle(float3 p, Triangle t)
{
    float3 ab = t.b - t.a, bc = t.c - t.b, ca = t.a - t.c;
    float3 normal = cross(ab, bc);
    bool above_face = dot(cross(ab, p - t.a), normal) > 0.0f && dot(cross(bc, p - t.b), normal) > 0.0f &&
                      dot(cross(ca, p - t.c), normal) > 0.0f;
    if (above_face) {
        float height = dot(normal, p - t.a);
        return height * height / squared(normal);
    }
    return fmin(to_segment(p - t.a, ab), fmin(to_segment(p - t.b, bc), to_segment(p - t.c, ca)));
}

__kernel void mesh_distance(__global const float3 *points, __global const Triangle *triangles,
                            __global float *distances, int count)
{
    float3 p = points[get_global_id(0)];
    float nearest = MAXFLOAT;
    for (int i = 0; i < count; i++)
        nearest = fmin(nearest, to_triangle(p, triangles[i]));
    distances[get_global_id(0)] = sqrt(nearest);
}
