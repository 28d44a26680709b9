// The volume of each tetrahedron of a mesh, from the numbers of its four corners.
kernel void tetra_volumes(global const uint *corners, global const float4 *points, global float *volumes)
{
    size_t i = get_global_id(0);
    uint4 c = vload4(i, corners);
    float3 apex = points[c.x].xyz;
    float3 u = points[c.y].xyz - apex, v = points[c.z].xyz - apex, w = points[c.w].xyz - apex;
    volumes[i] = fabs(dot(u, cross(v, w))) / 6;
}
