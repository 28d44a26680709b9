// Semi-Lagrangian advection in three dimensions: each cell takes the density from where
// its air was one step ago, by trilinear interpolation.
__kernel void advect_smoke(__global const float4 *velocity, __global const float *density,
                           __global float *advected, int side, float dt)
{
    int3 cell = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
    int at = (cell.z * side + cell.y) * side + cell.x;
    float3 origin = clamp(convert_float3(cell) - dt * velocity[at].xyz, 0.0f, side - 1.0f);
    int3 low = min(convert_int3(origin), (int3)(side - 2));
    float3 t = origin - convert_float3(low);
    __global const float *near = density + (low.z * side + low.y) * side + low.x, *far = near + side * side;
    float4 along_z = mix((float4)(near[0], near[1], near[side], near[side + 1]),
                         (float4)(far[0], far[1], far[side], far[side + 1]), t.z);
    float2 along_y = mix(along_z.lo, along_z.hi, t.y);
    advected[at] = mix(along_y.x, along_y.y, t.x);
}
