// Advances an ensemble of Lorenz systems by the classical Runge-Kutta method.
// The fourth number of a state is its own Rayleigh number.
float3 slope(float3 s, float rayleigh)
{
    return (float3)(10.0f * (s.y - s.x), s.x * (rayleigh - s.z) - s.y, s.x * s.y - 8.0f / 3.0f * s.z);
}

__kernel void lorenz_ensemble(__global const float4 *start, __global float4 *end, int steps, float dt)
{
    float4 member = start[get_global_id(0)];
    float3 s = member.xyz;
    for (int i = 0; i < steps; i++) {
        float3 k1 = slope(s, member.w);
        float3 k2 = slope(s + 0.5f * dt * k1, member.w);
        float3 k3 = slope(s + 0.5f * dt * k2, member.w);
        float3 k4 = slope(s + dt * k3, member.w);
        s += dt / 6.0f * (k1 + 2.0f * (k2 + k3) + k4);
    }
    end[get_global_id(0)] = (float4)(s, member.w);
}
