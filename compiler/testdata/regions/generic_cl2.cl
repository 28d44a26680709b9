void put(int *p, int i) { p[i] = 1; }

// launch 4x2
// slice 0:4x1:2
// out: write 5..9, must 5..9
kernel void generic_pointer(global int *out)
{
    int own[2] = {1, 2};
    put(own, 1);
    put(out + own[1], get_global_linear_id());
}

global int calls;

// blocked: the program-scope variable calls
kernel void stateful(global int *out) { out[get_global_id(0)] = calls; }

// blocked: a block
kernel void with_block(global int *out)
{
    void (^fill)(void) = ^{ out[get_global_id(0)] = 1; };
    fill();
}

// blocked: get_sub_group_size depends on the size of a sub-group
kernel void sub_groups(global int *out) { out[get_global_id(0)] = get_sub_group_size(); }

global int *const global counter = &calls;

// blocked: the program-scope variable counter
kernel void stateful_through_pointer(global int *out) { out[get_global_id(0)] = *counter; }
