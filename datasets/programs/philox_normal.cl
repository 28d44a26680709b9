// Normally distributed numbers: Philox 4x32 with ten rounds, then the Box-Muller transform.
uint4 philox(uint4 counter, uint2 key)
{
    for (int step = 0; step < 10; step++) {
        ulong p = (ulong)counter.x * 0xd2511f53u;
        ulong q = (ulong)counter.z * 0xcd9e8d57u;
        counter = (uint4)((uint)(q >> 32) ^ counter.y ^ key.x, (uint)q,
                          (uint)(p >> 32) ^ counter.w ^ key.y, (uint)p);
        key += (uint2)(0x9e3779b9u, 0xbb67ae85u);
    }
    return counter;
}

__kernel void philox_normal(__global float4 *out, uint2 key)
{
    uint i = get_global_id(0);
    uint4 bits = philox((uint4)(i, 0u, 0u, 0u), key);
    float4 u = (convert_float4(bits >> 9) + 0.5f) * 0x1p-23f;
    float2 radius = sqrt(-2.0f * log(u.xy));
    out[i] = (float4)(radius * cospi(2.0f * u.zw), radius * sinpi(2.0f * u.zw));
}
