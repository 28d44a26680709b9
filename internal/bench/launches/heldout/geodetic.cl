// Turns points in earth-centred coordinates, in equatorial radii, into latitude, longitude and height.
kernel void geodetic(global const float *points, global float *places, float eccentricity2)
{
    size_t i = get_global_id(0);
    float3 p = vload3(i, points);
    float axis = hypot(p.x, p.y), latitude = atan2(p.z, axis), normal = 1;
    for (int step = 0; step < 3; step++) {
        float s = sin(latitude);
        normal = rsqrt(1 - eccentricity2 * s * s);
        latitude = atan2(p.z + eccentricity2 * normal * s, axis);
    }
    vstore3((float3)(latitude, atan2(p.y, p.x), axis / cos(latitude) - normal), i, places);
}
