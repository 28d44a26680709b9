// One stream-and-collide step of a D2Q9 lattice Boltzmann fluid (BGK collisions),
// with the nine populations of a cell stored together.
__constant int step_x[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
__constant int step_y[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__constant float weight[9] = {4.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 9,
                              1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};

__kernel void lattice_boltzmann(__global const float *cells, __global float *next,
                                int width, int height, float omega)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int left = max(x - 1, 0), right = min(x + 1, width - 1);
    int below = max(y - 1, 0) * width, row = y * width, above = min(y + 1, height - 1) * width;
    float f[9];
    f[0] = cells[(row + x) * 9];
    f[1] = cells[(row + left) * 9 + 1];
    f[2] = cells[(below + x) * 9 + 2];
    f[3] = cells[(row + right) * 9 + 3];
    f[4] = cells[(above + x) * 9 + 4];
    f[5] = cells[(below + left) * 9 + 5];
    f[6] = cells[(below + right) * 9 + 6];
    f[7] = cells[(above + right) * 9 + 7];
    f[8] = cells[(above + left) * 9 + 8];

    float density = 0.0f, ux = 0.0f, uy = 0.0f;
    for (int k = 0; k < 9; k++) {
        density += f[k];
        ux += f[k] * step_x[k];
        uy += f[k] * step_y[k];
    }
    ux /= density;
    uy /= density;
    for (int k = 0; k < 9; k++) {
        float along = 3.0f * (step_x[k] * ux + step_y[k] * uy);
        float rest = weight[k] * density *
                     (1.0f + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
        next[(row + x) * 9 + k] = f[k] + omega * (rest - f[k]);
    }
}
