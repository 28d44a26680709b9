// Spreads MRI samples onto a Cartesian grid with a tabulated window of 4 by 4 cells.
// Places are in sixteenths of a cell and sums are integers, so their order does not matter.
__kernel void sample_gridding(__global const short2 *samples, __global const ushort2 *places,
                              __constant uchar *window, __global int *grid, int side)
{
    int i = get_global_id(0);
    int2 value = convert_int2(samples[i]), place = convert_int2(places[i]);
    int2 corner = (place >> 4) - 1;
    for (int y = corner.y; y < corner.y + 4; y++)
        for (int x = corner.x; x < corner.x + 4; x++) {
            int weight = window[abs(16 * x - place.x)] * window[abs(16 * y - place.y)];
            int2 part = value * weight >> 8;
            atomic_add(&grid[2 * (y * side + x)], part.x);
            atomic_add(&grid[2 * (y * side + x) + 1], part.y);
        }
}
