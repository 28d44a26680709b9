// The rate of change under Burgers's equation, with fifth-order WENO reconstruction
// and Lax-Friedrichs splitting. The row has three ghost cells at each end.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define SQUARE(x) ((x) * (x))

// The value at the face between c and d, seen from c's side.
double reconstruct(double a, double b, double c, double d, double e)
{
    double rough0 = 13.0 / 12.0 * SQUARE(a - 2.0 * b + c) + 0.25 * SQUARE(a - 4.0 * b + 3.0 * c);
    double rough1 = 13.0 / 12.0 * SQUARE(b - 2.0 * c + d) + 0.25 * SQUARE(b - d);
    double rough2 = 13.0 / 12.0 * SQUARE(c - 2.0 * d + e) + 0.25 * SQUARE(3.0 * c - 4.0 * d + e);
    double w0 = 0.1 / SQUARE(1e-6 + rough0), w1 = 0.6 / SQUARE(1e-6 + rough1), w2 = 0.3 / SQUARE(1e-6 + rough2);
    return (w0 * (2.0 * a - 7.0 * b + 11.0 * c) + w1 * (-b + 5.0 * c + 2.0 * d) + w2 * (2.0 * c + 5.0 * d - e)) /
           (6.0 * (w0 + w1 + w2));
}

double face_flux(const double *forward, const double *backward)
{
    return reconstruct(forward[0], forward[1], forward[2], forward[3], forward[4]) +
           reconstruct(backward[5], backward[4], backward[3], backward[2], backward[1]);
}

__kernel void weno_burgers(__global const double *u, __global double *rate, double fastest, double dx)
{
    size_t i = get_global_id(0);
    double forward[7], backward[7];
    for (int k = 0; k < 7; k++) {
        forward[k] = 0.5 * (0.5 * SQUARE(u[i + k]) + fastest * u[i + k]);
        backward[k] = 0.5 * (0.5 * SQUARE(u[i + k]) - fastest * u[i + k]);
    }
    rate[i] = (face_flux(forward, backward) - face_flux(forward + 1, backward + 1)) / dx;
}
