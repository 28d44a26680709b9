// The assignment step of k-means: the nearest centre to each point of eight coordinates.
__kernel void kmeans_assign(__global const float8 *points, __constant float8 *centres,
                            __global int *labels, int count, int clusters)
{
    int i = get_global_id(0);
    if (i >= count)
        return;
    float8 point = points[i];
    float nearest = INFINITY;
    int label = 0;
    for (int c = 0; c < clusters; c++) {
        float8 d = point - centres[c];
        float squared = dot(d.lo, d.lo) + dot(d.hi, d.hi);
        if (squared < nearest) {
            nearest = squared;
            label = c;
        }
    }
    labels[i] = label;
}
