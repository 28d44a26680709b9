// Tokens that must survive a second preprocessing.
#define MINUS -
#define SAME(x) x
#define SLASH /
#undef CHAR_BIT
#define LOOP(n) _Pragma("unroll") for (int k = 0; k < n; k++)

constant char text[] = "é?\?!\é	";
struct tagged *declares(void);
int uses(struct tagged *p);
struct tagged { int x; };
int uses(struct tagged *p) { return p->x; }

kernel void test(global long *out) {
    out += 32 * (((get_global_id(2) - get_global_offset(2)) * get_global_size(1) + get_global_id(1) - get_global_offset(1))
                 * get_global_size(0) + get_global_id(0) - get_global_offset(0));
    int CHAR_BIT = 3, one = 1, *p = &one;
    struct tagged t = {4};
    out[0] = MINUS-CHAR_BIT + SAME(-)SAME(-)one + 8 SLASH*p + SAME(0xe)+1 + uses(&t);
    SAME(unsigned)SAME(int) x = SAME(
        5) + SAME(6);
    LOOP(12) out[1 + k] = k < sizeof text ? text[k] + x : 0;
}
