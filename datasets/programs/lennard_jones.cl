// Lennard-Jones forces and energies over neighbour lists, as in molecular dynamics.
__kernel void lennard_jones(__global const float4 *positions, __global const int *neighbours,
                            __global float4 *forces, int listed, float cutoff2)
{
    int i = get_global_id(0);
    float3 here = positions[i].xyz;
    float4 sum = 0.0f;
    for (int k = 0; k < listed; k++) {
        int j = neighbours[i * listed + k];
        float3 d = here - positions[j].xyz;
        float r2 = dot(d, d);
        if (j != i && r2 < cutoff2) {
            float inverse2 = 1.0f / r2;
            float inverse6 = inverse2 * inverse2 * inverse2;
            sum.xyz += d * (24.0f * inverse2 * inverse6 * (2.0f * inverse6 - 1.0f));
            sum.w += 2.0f * inverse6 * (inverse6 - 1.0f);
        }
    }
    forces[i] = sum;
}
