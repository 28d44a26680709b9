// Where each body is on its ellipse at a given time. Newton's method solves Kepler's equation.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct {
    double axis, eccentricity, inclination, node, periapsis, anomaly;
} Elements;

double2 turn(double2 p, double angle)
{
    double c, s = sincos(angle, &c);
    return (double2)(c * p.x - s * p.y, s * p.x + c * p.y);
}

__kernel void kepler_orbits(__global const Elements *orbits, __global double4 *positions, double time)
{
    Elements o = orbits[get_global_id(0)];
    double mean = fmod(o.anomaly + time / (o.axis * sqrt(o.axis)), 2.0 * M_PI);
    double eccentric = M_PI, step;
    int tries = 0;
    do {
        step = (eccentric - o.eccentricity * sin(eccentric) - mean) / (1.0 - o.eccentricity * cos(eccentric));
        eccentric -= step;
    } while (fabs(step) > 1e-12 && ++tries < 30);
    double2 in_plane = o.axis * (double2)(cos(eccentric) - o.eccentricity,
                                          sqrt(1.0 - o.eccentricity * o.eccentricity) * sin(eccentric));
    double4 p = (double4)(turn(in_plane, o.periapsis), 0.0, length(in_plane));
    p.yz = turn(p.yz, o.inclination);
    p.xy = turn(p.xy, o.node);
    positions[get_global_id(0)] = p;
}
