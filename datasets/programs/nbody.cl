// One step of an all-pairs gravitational simulation. A body's w is its mass.
__kernel void nbody(__global const float4 *bodies, __global float4 *velocities,
                    __global float4 *moved, int count, float dt, float softening)
{
    int i = get_global_id(0);
    float4 self = bodies[i];
    float3 pull = 0.0f;
    for (int j = 0; j < count; j++) {
        float4 other = bodies[j];
        float3 d = other.xyz - self.xyz;
        float inverse = rsqrt(dot(d, d) + softening);
        pull += d * (other.w * inverse * inverse * inverse);
    }
    float3 velocity = velocities[i].xyz + dt * pull;
    velocities[i] = (float4)(velocity, 0.0f);
    moved[i] = (float4)(self.xyz + dt * velocity, self.w);
}
