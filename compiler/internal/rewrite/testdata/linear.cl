// The linear index, by the builtin.
size_t linear(void) { return get_global_linear_id(); }
kernel void test(global long *out) { out[32 * linear()] = get_global_linear_id(); }
