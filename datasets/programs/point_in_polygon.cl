// The winding number of one closed polygon around each point.
__kernel void point_in_polygon(__global const float2 *points, __constant float2 *corners,
                               __global int *winding, int sides)
{
    float2 p = points[get_global_id(0)];
    float2 from = corners[sides - 1] - p;
    int turns = 0;
    for (int i = 0; i < sides; i++) {
        float2 to = corners[i] - p;
        float side = from.x * to.y - to.x * from.y;
        if (from.y <= 0.0f) {
            if (to.y > 0.0f && side > 0.0f)
                turns++;
        } else if (to.y <= 0.0f && side < 0.0f) {
            turns--;
        }
        from = to;
    }
    winding[get_global_id(0)] = turns;
}
