// Moves charged particles one step by Boris's method, in fields given at each of them.
typedef struct {
    float x, y, z;
} Vector;

typedef struct {
    Vector position, velocity;
    float charge_over_mass;
} Particle;

float3 unpack(Vector v) { return (float3)(v.x, v.y, v.z); }

Vector pack(float3 v) { return (Vector){v.x, v.y, v.z}; }

__kernel void boris_push(__global Particle *particles, __global const Vector *electric,
                         __global const Vector *magnetic, float dt)
{
    size_t i = get_global_id(0);
    __global Particle *p = particles + i;
    float half_step = 0.5f * dt * p->charge_over_mass;
    float3 kick = half_step * unpack(electric[i]), axis = half_step * unpack(magnetic[i]);
    float3 v = unpack(p->velocity) + kick;
    v += cross(v + cross(v, axis), 2.0f * axis / (1.0f + dot(axis, axis))) + kick;
    p->velocity = pack(v);
    p->position = pack(unpack(p->position) + dt * v);
}
