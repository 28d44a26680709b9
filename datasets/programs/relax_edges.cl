// One round of Bellman and Ford's shortest paths: each vertex that changed in the last
// round offers its neighbours a path through itself.
__kernel void relax_edges(__global const int *starts, __global const int *targets, __global const uchar *weights,
                          __global const uchar *changed, __global const int *distances,
                          __global int *offers, int vertices)
{
    int v = get_global_id(0);
    if (v < vertices && changed[v])
        for (int e = starts[v], end = starts[v + 1]; e != end; ++e) {
            int through = distances[v] + weights[e];
            if (through < distances[targets[e]])
                atomic_min(&offers[targets[e]], through);
        }
}
