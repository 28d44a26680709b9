// One step of the shallow water equations on a periodic grid, with Rusanov's fluxes.
// A state is the depth and the two momenta, each in an array of its own.
#define GRAVITY 9.81f

typedef struct {
    __global const float *depth, *east, *north;
} Fields;

float3 state(Fields f, int at) { return (float3)(f.depth[at], f.east[at], f.north[at]); }

// The flux along the first momentum.
float3 flux(float3 q)
{
    float speed = q.y / q.x;
    return (float3)(q.y, q.y * speed + 0.5f * GRAVITY * q.x * q.x, q.z * speed);
}

float3 face(float3 left, float3 right)
{
    float fastest = fmax(fabs(left.y / left.x) + sqrt(GRAVITY * left.x), fabs(right.y / right.x) + sqrt(GRAVITY * right.x));
    return 0.5f * (flux(left) + flux(right) - fastest * (right - left));
}

__kernel void shallow_water(__global const float *depth, __global const float *east, __global const float *north,
                            __global float *new_depth, __global float *new_east, __global float *new_north,
                            int side, float courant)
{
    int x = get_global_id(0), y = get_global_id(1);
    Fields f = {depth, east, north};
    int at = y * side + x;
    float3 q = state(f, at);
    float3 west_of = state(f, y * side + (x + side - 1) % side), east_of = state(f, y * side + (x + 1) % side);
    float3 south_of = state(f, (y + side - 1) % side * side + x), north_of = state(f, (y + 1) % side * side + x);
    float3 outflow = face(q, east_of) - face(west_of, q) + (face(q.xzy, north_of.xzy) - face(south_of.xzy, q.xzy)).xzy;
    q -= courant * outflow;
    new_depth[at] = q.x;
    new_east[at] = q.y;
    new_north[at] = q.z;
}
