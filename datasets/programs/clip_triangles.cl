// The area of each triangle that lies inside the unit square, by Sutherland and
// Hodgman's clipping against one side after another.
#define MOST_CORNERS 8

// Keeps the part of a polygon where dot(line.xy, p) + line.z is not negative.
int clip(const float2 *in, int corners, float3 line, float2 *out)
{
    int kept = 0;
    for (int i = 0; i < corners && kept < MOST_CORNERS - 1; i++) {
        float2 from = in[i], to = in[i + 1 == corners ? 0 : i + 1];
        float start = dot(line.xy, from) + line.z, end = dot(line.xy, to) + line.z;
        if (start >= 0.0f)
            out[kept++] = from;
        if ((start >= 0.0f) != (end >= 0.0f))
            out[kept++] = mix(from, to, start / (start - end));
    }
    return kept;
}

__kernel void clip_triangles(__global const float2 *triangles, __global float *areas)
{
    int t = get_global_id(0);
    float2 polygon[MOST_CORNERS], scratch[MOST_CORNERS];
    for (int i = 0; i < 3; i++)
        polygon[i] = triangles[3 * t + i];
    int corners = clip(polygon, 3, (float3)(1.0f, 0.0f, 0.0f), scratch);
    corners = clip(scratch, corners, (float3)(-1.0f, 0.0f, 1.0f), polygon);
    corners = clip(polygon, corners, (float3)(0.0f, 1.0f, 0.0f), scratch);
    corners = clip(scratch, corners, (float3)(0.0f, -1.0f, 1.0f), polygon);
    float twice = 0.0f;
    for (int i = 2; i < corners; i++) {
        float2 u = polygon[i - 1] - polygon[0], v = polygon[i] - polygon[0];
        twice += u.x * v.y - u.y * v.x;
    }
    areas[t] = 0.5f * fabs(twice);
}
