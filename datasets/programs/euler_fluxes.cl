// The net flux of mass, momentum and energy out of each tetrahedron of an unstructured
// mesh, by the HLL solver. A cell that lists itself as a neighbour has a wall there.
#define GAMMA 1.4f
#define FACES 4

typedef struct {
    float density, pressure;
    float3 velocity;
} Gas;

Gas load_gas(__global const float *scalars, __global const float *velocities, int cell, int cells)
{
    Gas g;
    g.density = scalars[cell];
    g.pressure = scalars[cells + cell];
    g.velocity = (float3)(velocities[cell], velocities[cells + cell], velocities[2 * cells + cell]);
    return g;
}

void conserved(const Gas *g, float u[5])
{
    u[0] = g->density;
    u[1] = g->density * g->velocity.x;
    u[2] = g->density * g->velocity.y;
    u[3] = g->density * g->velocity.z;
    u[4] = g->pressure / (GAMMA - 1.0f) + 0.5f * g->density * dot(g->velocity, g->velocity);
}

void physical_flux(const Gas *g, const float u[5], float3 normal, float f[5])
{
    float speed = dot(g->velocity, normal);
    f[0] = u[0] * speed;
    f[1] = u[1] * speed + g->pressure * normal.x;
    f[2] = u[2] * speed + g->pressure * normal.y;
    f[3] = u[3] * speed + g->pressure * normal.z;
    f[4] = (u[4] + g->pressure) * speed;
}

float sound(const Gas *g) { return sqrt(GAMMA * g->pressure / g->density); }

__kernel void euler_fluxes(__global const float *scalars, __global const float *velocities,
                           __global const int *neighbours, __global const float *faces,
                           __global float *fluxes, int cells)
{
    int cell = get_global_id(0);
    if (cell >= cells)
        return;
    Gas inner = load_gas(scalars, velocities, cell, cells);
    float own[5], net[5] = {0.0f};
    conserved(&inner, own);
    for (int k = 0; k < FACES; k++) {
        float3 face = vload3(k * cells + cell, faces);
        float area = length(face);
        float3 normal = face / area;
        int other = neighbours[k * cells + cell];
        Gas outer = inner;
        if (other == cell)
            outer.velocity -= 2.0f * dot(inner.velocity, normal) * normal;
        else
            outer = load_gas(scalars, velocities, other, cells);

        float theirs[5], from_inner[5], from_outer[5];
        conserved(&outer, theirs);
        physical_flux(&inner, own, normal, from_inner);
        physical_flux(&outer, theirs, normal, from_outer);
        float inner_speed = dot(inner.velocity, normal), outer_speed = dot(outer.velocity, normal);
        float slow = fmin(fmin(inner_speed - sound(&inner), outer_speed - sound(&outer)), 0.0f);
        float fast = fmax(fmax(inner_speed + sound(&inner), outer_speed + sound(&outer)), 0.0f);
        for (int v = 0; v < 5; v++)
            net[v] += area * (fast * from_inner[v] - slow * from_outer[v] + slow * fast * (theirs[v] - own[v])) / (fast - slow);
    }
    for (int v = 0; v < 5; v++)
        fluxes[v * cells + cell] = net[v];
}
