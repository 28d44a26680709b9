// Squares a matrix of path lengths in the min-plus algebra, which doubles the edges that
// a path may have, and notes the vertex in the middle of each improved path.
__kernel void min_plus(__global const int *lengths, __global int *shorter, __global short *via, int vertices)
{
    int to = get_global_id(0), from = get_global_id(1);
    int best = lengths[from * vertices + to], middle = -1;
    for (int k = 0; k < vertices; k++) {
        int through = add_sat(lengths[from * vertices + k], lengths[k * vertices + to]);
        if (through < best) {
            best = through;
            middle = k;
        }
    }
    shorter[from * vertices + to] = best;
    via[from * vertices + to] = middle;
}
