// Every way to ask where a work-item is. Each stores 32 longs of its own.
size_t column(void);
size_t depth();
typedef size_t query(uint);
query groups;
static size_t twice(void) { return 2 * column(); }
size_t column(void) { return get_global_id(0); }
size_t depth() { return get_global_id(2); }
size_t early(void) { return groups(1); }
size_t groups(uint d) { return get_num_groups(d); }
__attribute__((overloadable)) long pick(int d) { return get_group_id(d); }
__attribute__((overloadable)) long pick(float x) { return (long)x; }
int unreached(void) { return get_global_id(0); }
constant int size = sizeof(column());

kernel void inner(global long *out, int at) { out[at] = get_global_size(1); }
void through(global long *out) { inner(out, 30); }

kernel void test(global long *out, constant long *in)
{
    size_t hpart_s = get_global_id(0) - get_global_offset(0);
    size_t y = get_global_id(1) - get_global_offset(1), z = depth() - get_global_offset(2);
    size_t item = (z * get_global_size(1) + y) * get_global_size(0) + hpart_s;
    out += 32 * item;
    int n = 0;
    for (uint d = 0; d < 3;) {
        out[n++] = get_global_size(d);
        out[n++] = pick((int)d) + pick(2.0f);
        out[n++] = groups(d);
        out[n++] = get_local_id(d);
        out[n++] = get_global_id(d++);
    }
    out[n++] = twice() + early();
    out[n++] = -get_group_id(0) * 3;
    out[n++] = get_global_id(get_group_id(0) % 3);
    out[n++] = sizeof get_global_id(0) + sizeof(column()) + size;
    out[n++] = get_num_groups(2) + get_group_id(1 + 1);
    out[n++] = get_global_id(3) + get_group_id(n > 0 ? 7 : 0);
    out[n++] = in[32 * item];
    inner(out, 29);
    through(out);
}
