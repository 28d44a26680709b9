// The line marked "=>" goes outside the memory that it names, by as much as far[0] says.
#define KERNEL(name) kernel void name(global int *out, global const int *far, local int *scratch)
#define ITEM int i = get_global_id(0), l = get_local_id(0), d = (double)far[0] /* which hides it from the regions */

KERNEL(even_write) { ITEM; out[i + d] = 1; } // => write out
KERNEL(shared_write) { ITEM; out[d < 0 ? d : d + 63] = 1; } // => write out
KERNEL(scatter) { ITEM; out[(i ^ 5) + d] = 1; } // => write out
KERNEL(wide_scatter) { ITEM; if (i < 16) vstore4((int4)1, 0, out + (long)(i ^ 5) * 4 + d); } // => write out
KERNEL(atomic) { ITEM; atomic_or(out + i + d, 1); } // => write out
KERNEL(local_write) { ITEM; scratch[l + d] = 1; out[i] = 1; } // => write scratch
KERNEL(small_array) { ITEM; int a[4] = {0}; a[(i & 3) + d] = 1; out[i] = a[0] | a[3]; } // => write a
KERNEL(even_read) { ITEM; out[i] = far[i + d] == d; } // => read far
KERNEL(looped_read) { ITEM; for (int k = 0; k < 64 + (d == 0); k++) out[i] = far[k + d] == d; } // => read far
KERNEL(large_array) { ITEM; int a[400] = {0}; a[i] = 1; out[i] = a[(d < 0 ? i : 399 - i) + d % 1000]; } // => read a
KERNEL(null_pointer) { ITEM; global int *p = d == 0 ? out : 0; p[i] = 1; } // => write out
KERNEL(null_in_a_loop) { ITEM; global int *p = 0; for (int k = 0; k < d; k++) if (far[k & 63] == 0) p = out; p[i] = 1; } // => write out
KERNEL(unset_pointer) { ITEM; global int *p; if (d == 0) p = out + (far[i] & 63); *p = 1; } // => write out
KERNEL(unset_index) { ITEM; int j; if (d == 0) j = 100000000 + (far[i] & 63); out[j - 100000000] = 1; } // => write out
KERNEL(from_an_integer) { ITEM; ((global int *)(size_t)(d & 0xff0))[i] = 1; out[i] = 1; } // => write out
KERNEL(sparse_index) { ITEM; int s = 0; for (int k = i / 2; k < i + 1; k++) s += (out + (d < 0 ? 0 : 63))[far[k]] + far[k]; scratch[l] = s; } // => read out
KERNEL(sparse_length) { ITEM; int s = 0; for (int k = d < 0 ? i + d : i; k < i + 1 + d % 7; k++) s += far[far[k] & 63]; out[i] = s; } // => read far
KERNEL(guarded_row) { ITEM; int s = 0; for (int k = 0; k < 8 + 4 * (d == 0); k++) if (out[8 * (i & 7) + k] == 0) s += far[8 * (i & 7) + k + d]; scratch[l] = s; } // => read far
