// One bottom-up step of a breadth-first search: an unvisited vertex looks for a
// neighbour in the frontier, and stops at the first. Level 0 means unvisited.
__kernel void bfs_step(__global const int *starts, __global const int *neighbours,
                       __global const uchar *level, __global int *parent,
                       int vertices, uchar frontier)
{
    int v = get_global_id(0);
    if (v >= vertices || level[v] != 0)
        return;
    for (int e = starts[v]; e < starts[v + 1]; e++) {
        int other = neighbours[e];
        if (level[other] == frontier) {
            parent[v] = other;
            break;
        }
    }
}
