// The density at each particle of a fluid, with the cubic spline kernel. Particles are
// sorted into the cells of a grid, and stored by their places within their cells.
float spline(float q)
{
    if (q >= 1.0f)
        return 0.0f;
    return 8.0f / M_PI_F * (q < 0.5f ? 1.0f + 6.0f * q * q * (q - 1.0f) : 2.0f * (1.0f - q) * (1.0f - q) * (1.0f - q));
}

// A particle's fourth number is its mass. A work-item has one cell.
__kernel void sph_density(__global const float4 *particles, __global const int *cell_starts,
                          __global float *densities, int side)
{
    int cell = get_global_id(0);
    int3 home = (int3)(cell % side, cell / side % side, cell / (side * side));
    int3 low = max(home - 1, (int3)(0)), high = min(home + 1, (int3)(side - 1));
    for (int i = cell_starts[cell]; i < cell_starts[cell + 1]; i++) {
        float density = 0.0f;
        for (int z = low.z; z <= high.z; z++)
            for (int y = low.y; y <= high.y; y++)
                for (int x = low.x; x <= high.x; x++) {
                    int other = (z * side + y) * side + x;
                    float3 here = particles[i].xyz + convert_float3(home - (int3)(x, y, z));
                    for (int j = cell_starts[other]; j < cell_starts[other + 1]; j++)
                        density += particles[j].w * spline(distance(here, particles[j].xyz));
                }
        densities[i] = density;
    }
}
