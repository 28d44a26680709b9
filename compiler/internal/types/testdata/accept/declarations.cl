#define SAME(e, T) _Static_assert(__builtin_types_compatible_p(__typeof__(e), T), #e)
typedef unsigned int uint;
typedef struct node { global struct node *next; float3 at; char tag; } node;
_Static_assert(sizeof(node) == 48 && __builtin_offsetof(node, tag) == 32, "");

enum colour { red, green = 5, blue, };
typedef enum later later;
enum later { minus = -1 };
_Static_assert((later)-1 < 0, "");
enum wide { small = -1, huge = 1L << 40 };
_Static_assert(blue == 6 && sizeof(enum colour) == 4 && sizeof(enum wide) == 8 && sizeof(small) == 4, "");

extern constant int primes[];
constant int primes[] = { 2, 3, [4] = 11, 13 };
constant char greeting[] = "h\x65l" "lo\n", cut[2] = "abc";
constant int grid[][2] = { 1, 2, 3 }, ones[] = { [0 ... 9] = 1 };
constant float4 splats[] = { 1, 2, (float4)(1, 2, 3, 4), { 1, 2, 3, 4 } };
_Static_assert(sizeof primes == 24 && sizeof greeting == 7 && sizeof grid == 16 && sizeof ones == 40, "");
_Static_assert(sizeof splats == 64, "a scalar fills a whole vector");

const sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
constant int table[2] = { 1, 2 }, *constant second = &table[1];

typedef float quad __attribute__((ext_vector_type(4)));
typedef int pair __attribute__((vector_size(8)));
typedef int byte __attribute__((mode(QI)));
_Static_assert(sizeof(quad) == 16 && sizeof(pair) == 8 && sizeof(byte) == 1 && vec_step(float3) == 4, "");

typedef int function(int);
function twice;
int twice(int x) { return 2 * x; }
static inline implicit(const x) { return x; }
int (parenthesised)(int (*rows)[4], int flat[static 4], int square[][2]) { return rows[1][2] + flat[0] + square[1][1]; }

float __attribute__((overloadable)) pick(float x) { return x; }
__attribute__((overloadable)) long pick(int x) { return x; }
__attribute__((overloadable)) char pick(global int *p) { return 0; }
void overloads(global int *p) { long a = pick('a') + pick(p); SAME(pick(1.0f), float); SAME(pick((short)1), long); }

struct shape { int kind; union { struct { float w, h; }; float radius; }; int tail[]; };
kernel __attribute__((reqd_work_group_size(8, 8, 1), vec_type_hint(float4))) void scopes(global struct shape *restrict s) {
    const int n = 4;
    local float tile[n * 2][(int)6.5f];
    _Static_assert(sizeof tile == 192, "");
    typedef float T;
    { int T = 1, size_t = T * 2; T = size_t; }
    T area = s->w * s->h;
    __auto_type copy = area;
    _Alignas(16) int aligned[2] = {};
    struct __attribute__((packed)) { char c; int i; } tight;
    _Static_assert(__alignof__(aligned) == 16 && __alignof__(tight.i) == 1, "");
    struct shape;
    struct shape { char only; } inner = { 'a' };
}

__kernel_exec(64, float4) void hinted(void) {}
