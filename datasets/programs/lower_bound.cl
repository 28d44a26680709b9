// For each query, the position of the first key that is not less than it.
__kernel void lower_bound(__global const int *keys, __global const int *queries,
                          __global int *positions, int count)
{
    int i = get_global_id(0);
    int query = queries[i];
    int first = 0;
    while (count > 0) {
        int step = count >> 1;
        if (keys[first + step] < query) {
            first += step + 1;
            count -= step + 1;
        } else {
            count = step;
        }
    }
    positions[i] = first;
}
