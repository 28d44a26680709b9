// What only OpenCL C 2.0 has.
size_t linear(void) { return get_global_linear_id(); }
size_t (^constant_block)(void) = ^{ return linear(); };

kernel void test(global long *out, global long *const other) {
    size_t (^ask)(uint) = ^(uint d) { return get_global_id(d) + get_group_id(0) + linear(); };
    out[get_global_linear_id()] = ask(1) + constant_block() + other[0];
}
