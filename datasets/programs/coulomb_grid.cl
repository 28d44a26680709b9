// The electrostatic potential of a molecule on a plane of grid points, by direct summation.
typedef struct {
    float x, y, z;
    float charge;
} Atom;

__kernel void coulomb_grid(__global const Atom *atoms, __global float *potential,
                           int count, float spacing, float z)
{
    int column = get_global_id(0), row = get_global_id(1);
    float x = column * spacing, y = row * spacing;
    float sum = 0.0f;
    for (int a = 0; a < count; a++) {
        float dx = atoms[a].x - x, dy = atoms[a].y - y, dz = atoms[a].z - z;
        sum += atoms[a].charge / sqrt(dx * dx + dy * dy + dz * dz);
    }
    potential[row * get_global_size(0) + column] = sum;
}
