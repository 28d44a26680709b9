// blocked: long double
// const: in
kernel void names_a_wide_type(global const int *in, global int *out) { out[0] = in[0] + sizeof(long double); }
