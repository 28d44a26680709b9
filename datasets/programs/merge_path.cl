// Merges two ascending lists. Each work-item finds by bisection where its
// stretch of the output starts in both, and merges from there.
#define STRETCH 16

int taken_from_first(__global const int *a, __global const int *b, int length, int diagonal)
{
    int low = max(0, diagonal - length), high = min(diagonal, length);
    while (low < high) {
        int middle = (low + high) / 2;
        if (a[middle] <= b[diagonal - middle - 1])
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

__kernel void merge_path(__global const int *a, __global const int *b, __global int *merged, int length)
{
    int start = get_global_id(0) * STRETCH;
    int i = taken_from_first(a, b, length, start);
    int j = start - i;
    for (int k = 0; k < STRETCH; k++) {
        bool first = j >= length || (i < length && a[i] <= b[j]);
        merged[start + k] = first ? a[i++] : b[j++];
    }
}
