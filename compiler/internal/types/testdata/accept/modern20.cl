global int counter = 1;
atomic_int total = ATOMIC_VAR_INIT(0);
void bump(int *p) { static int calls; *p += ++calls; }
kernel void spaces(global int *g, local int *l, read_write image2d_t image) {
    int x = 0, *p = x ? (int *)g : l;
    bump(g), bump(l), bump(&x);
    g = to_global(p) ?: (global int *)p;
    atomic_compare_exchange_strong_explicit(&total, &x, 1, memory_order_relaxed, memory_order_relaxed, memory_scope_device);
    g[get_global_linear_id()] = work_group_reduce_add(x) + sub_group_broadcast(x, 0);
}

kernel void queues(read_only pipe int in, write_only pipe float4 out, global int *g) {
    int x;
    reserve_id_t id = reserve_read_pipe(in, 1);
    read_pipe(in, id, 0, &x);
    int (^add)(int) = ^(int y) { return x + y; };
    clk_event_t done = CLK_NULL_EVENT;
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(4), 0, NULL, &done, ^{ g[0] = 1; });
    g[1] = add(2) + ^int(void) { return 1; }();
}
