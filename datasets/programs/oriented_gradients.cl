// Histograms of oriented gradients: nine bins for each cell of 8 x 8 pixels. A
// gradient votes for the two nearest bins. The image has a border of one pixel.
#define CELL 8
#define BINS 9

__kernel void oriented_gradients(__global const float *image, __global float *cells, int pitch)
{
    int cx = get_global_id(0), cy = get_global_id(1);
    float votes[BINS] = {0};
    for (int y = 1; y <= CELL; y++)
        for (int x = 1; x <= CELL; x++) {
            int i = (cy * CELL + y) * pitch + cx * CELL + x;
            float gx = image[i + 1] - image[i - 1];
            float gy = image[i + pitch] - image[i - pitch];
            float strength = sqrt(gx * gx + gy * gy);
            float place = (atan2(gy, gx) * M_1_PI_F + 1.0f) * BINS;
            int bin = (int)place;
            float over = place - bin;
            votes[bin % BINS] += strength * (1.0f - over);
            votes[(bin + 1) % BINS] += strength * over;
        }
    for (int b = 0; b < BINS; b++)
        cells[(cy * get_global_size(0) + cx) * BINS + b] = votes[b];
}
