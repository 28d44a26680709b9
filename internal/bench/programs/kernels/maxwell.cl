// A plane of electric and magnetic fields between conducting walls, on Yee's grid. The point
// hx[y][x] lies half a cell below ez[y][x], and hy[y][x] half a cell to its right.

#define COURANT 0.5f

kernel void update_hx(int side, global const float *ez, global float *hx)
{
    int y = get_global_id(1), at = y * side + get_global_id(0);
    if (y < side - 1)
        hx[at] -= COURANT * (ez[at + side] - ez[at]);
}

kernel void update_hy(int side, global const float *ez, global float *hy)
{
    int x = get_global_id(0), at = get_global_id(1) * side + x;
    if (x < side - 1)
        hy[at] += COURANT * (ez[at + 1] - ez[at]);
}

kernel void update_ez(int side, global const float *hx, global const float *hy, global float *ez)
{
    int x = get_global_id(0), y = get_global_id(1), at = y * side + x;
    if (x > 0 && y > 0 && x < side - 1 && y < side - 1)
        ez[at] += COURANT * ((hy[at] - hy[at - 1]) - (hx[at] - hx[at - side]));
}
