// Every way to declare a buffer. Each work-item owns 32 longs of each.
typedef global long *pointer;
typedef global long *const fixed;
typedef long row[32];
typedef long T;

kernel void test(global long *, global long *, global long[], global long (*)[32], pointer, fixed, global void *,
                 global row *, global const T *, constant long *, global volatile long *, global long *, global long *);

kernel void test(global long *restrict a, global long *const restrict b, global long c[const], global long (*const d)[32],
                 const pointer e, fixed f, global void *g, global row h[], global const T *T, constant long *const in,
                 global volatile long *(v), global __typeof__(*a) *größe, global long *)
{
#pragma OPENCL FP_CONTRACT OFF
#pragma hpart dropped
#pragma unroll 2
    for (int k = 0; k < 2; k++) {
        size_t i = ((get_global_id(2) - get_global_offset(2)) * get_global_size(1) + get_global_id(1) - get_global_offset(1))
                   * get_global_size(0) + get_global_id(0) - get_global_offset(0);
        a[32 * i] += 1; b[32 * i] += 2; c[32 * i] += 3; d[i][1] += 4; e[32 * i] += 5; f[32 * i] += 6;
        ((global long *)g)[32 * i] += 7;
        h[i][2] += T[32 * i] + in[32 * i];
        v[32 * i] += 8; größe[32 * i] += 9;
    }
    local int shared[1];
    constant int table[2] = {1, 2};
}
