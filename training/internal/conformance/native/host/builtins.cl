// The OpenCL C builtins that random kernels use, for a build without a driver.
// They are instrumented along with the kernels, so their accesses are traced too.

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned long size_t;
typedef long ptrdiff_t;
typedef unsigned long uintptr_t;

#define ORACLE 1
#define BUILTIN static inline __attribute__((overloadable))
#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2

// The harness has these.
size_t host_id(int which, uint dimension);
void host_barrier(void);
void host_undefined(void);
void host_atomic(size_t address, int operation);

#define WORK_ITEM(name, which) BUILTIN size_t name(uint d) { return host_id(which, d); }
WORK_ITEM(get_global_size, 0)
WORK_ITEM(get_local_size, 1)
WORK_ITEM(get_global_offset, 2)
WORK_ITEM(get_group_id, 3)
WORK_ITEM(get_local_id, 4)
BUILTIN uint get_work_dim(void) { return host_id(5, 0); }
BUILTIN size_t get_enqueued_local_size(uint d) { return get_local_size(d); }
BUILTIN size_t get_num_groups(uint d) { return get_global_size(d) / get_local_size(d); }
BUILTIN size_t host_item(uint d) { return get_group_id(d) * get_local_size(d) + get_local_id(d); }
BUILTIN size_t get_global_id(uint d) { return host_item(d) + get_global_offset(d); }
BUILTIN size_t get_global_linear_id(void) {
    return (host_item(2) * get_global_size(1) + host_item(1)) * get_global_size(0) + host_item(0);
}
BUILTIN size_t get_local_linear_id(void) {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}
BUILTIN void barrier(uint flags) { host_barrier(); }

#define VECTOR_IO(T, N, SPACE) \
    BUILTIN T##N vload##N(size_t i, const SPACE T *p) { \
        union { T##N v; struct run_##T##N run; } u; \
        u.run = ((const SPACE struct run_##T##N *)p)[i]; \
        return u.v; \
    }

#define VECTOR(T, N) \
    typedef T T##N __attribute__((ext_vector_type(N))); \
    struct run_##T##N { T lanes[N]; }; \
    VECTOR_IO(T, N, global) VECTOR_IO(T, N, constant) VECTOR_IO(T, N, private) \
    BUILTIN void vstore##N(T##N v, size_t i, global T *p) { ((global struct run_##T##N *)p)[i] = *(private struct run_##T##N *)&v; } \
    BUILTIN void vstore##N(T##N v, size_t i, private T *p) { ((private struct run_##T##N *)p)[i] = *(private struct run_##T##N *)&v; }

#define ASYNC_COPY(T, TO, FROM, to_stride, from_stride) \
    BUILTIN event_t async_work_group_strided_copy(TO T *to, const FROM T *from, size_t n, size_t stride, event_t e) { \
        if (get_local_linear_id() == 0) \
            for (size_t i = 0; i < n; i++) to[i * to_stride] = from[i * from_stride]; \
        return e; \
    } \
    BUILTIN event_t async_work_group_copy(TO T *to, const FROM T *from, size_t n, event_t e) { \
        return async_work_group_strided_copy(to, from, n, 1, e); \
    }
BUILTIN void wait_group_events(int n, private event_t *events) { host_barrier(); }

typedef __int128 wide;
#define SATURATE(x, lo, hi) ((x) < (lo) ? (lo) : (x) > (hi) ? (hi) : (x))

#define INTEGER(T, U, lo, hi) \
    VECTOR(T, 2) VECTOR(T, 3) VECTOR(T, 4) VECTOR(T, 8) \
    ASYNC_COPY(T, local, global, 1, stride) ASYNC_COPY(T, global, local, stride, 1) \
    BUILTIN T min(T a, T b) { return a < b ? a : b; } \
    BUILTIN T max(T a, T b) { return a > b ? a : b; } \
    BUILTIN T clamp(T x, T a, T b) { if (a > b) host_undefined(); return min(max(x, a), b); } \
    BUILTIN T select(T a, T b, T c) { return c ? b : a; } \
    BUILTIN T bitselect(T a, T b, T c) { return (a & ~c) | (b & c); } \
    BUILTIN U abs_diff(T a, T b) { return a > b ? (wide)a - b : (wide)b - a; } \
    BUILTIN U abs(T a) { return abs_diff(a, (T)0); } \
    BUILTIN T hadd(T a, T b) { return ((wide)a + b) >> 1; } \
    BUILTIN T rhadd(T a, T b) { return ((wide)a + b + 1) >> 1; } \
    BUILTIN T add_sat(T a, T b) { return SATURATE((wide)a + b, lo, hi); } \
    BUILTIN T sub_sat(T a, T b) { return SATURATE((wide)a - b, lo, hi); } \
    BUILTIN T popcount(T a) { return __builtin_popcountl((U)a); } \
    BUILTIN T clz(T a) { return a ? __builtin_clzl((U)a) - (64 - 8 * sizeof a) : 8 * sizeof a; } \
    static inline T convert_##T(wide x) { return x; } \
    static inline T convert_##T##_sat(wide x) { return SATURATE(x, lo, hi); }

INTEGER(char, uchar, -128, 127)
INTEGER(uchar, uchar, 0, 255)
INTEGER(short, ushort, -32768, 32767)
INTEGER(ushort, ushort, 0, 65535)
INTEGER(int, uint, -2147483648L, 2147483647)
INTEGER(uint, uint, 0, 4294967295L)
INTEGER(long, ulong, -((wide)1 << 63), ((wide)1 << 63) - 1)
INTEGER(ulong, ulong, 0, ((wide)1 << 64) - 1)

#define as_int(x) __builtin_astype((x), int)
#define as_uint(x) __builtin_astype((x), uint)
#define as_uchar4(x) __builtin_astype((x), uchar4)
#define as_short2(x) __builtin_astype((x), short2)
#define as_uint2(x) __builtin_astype((x), uint2)
// These are for small, finite floats.
BUILTIN float fmin(float a, float b) { return a < b ? a : b; }
BUILTIN float fmax(float a, float b) { return a > b ? a : b; }
BUILTIN float clamp(float x, float a, float b) { return fmin(fmax(x, a), b); }
BUILTIN float floor(float x) { return (int)x - ((int)x > x); }
BUILTIN int convert_int_rtp(float x) { return (int)x + ((int)x < x); }

#define convert_uchar4(x) __builtin_convertvector((x), uchar4)
#define convert_int4(x) __builtin_convertvector((x), int4)

BUILTIN int4 select(int4 a, int4 b, int4 c) { return c ? b : a; }
BUILTIN int4 min(int4 a, int4 b) { return a < b ? a : b; }
BUILTIN int4 max(int4 a, int4 b) { return a > b ? a : b; }

// The operations are those of the Go type Kind.
#define ATOMIC(T, operation, result, name, ...) \
    BUILTIN T name(volatile global T *p, ##__VA_ARGS__) { host_atomic((size_t)p, operation); T old = *p; *p = result; return old; } \
    BUILTIN T name(volatile local T *p, ##__VA_ARGS__) { T old = *p; *p = result; return old; }

#define WORD(T, lo, hi, least, most) \
    BUILTIN T mul24(T a, T b) { if (a < lo || a >= hi || b < lo || b >= hi) host_undefined(); return a * b; } \
    BUILTIN T mad24(T a, T b, T c) { return mul24(a, b) + c; } \
    ATOMIC(T, 2, (uint)old + (uint)x, atomic_add, T x) \
    ATOMIC(T, 2, (uint)old - (uint)x, atomic_sub, T x) \
    ATOMIC(T, 2, (uint)old + 1, atomic_inc) \
    ATOMIC(T, 2, (uint)old - 1, atomic_dec) \
    ATOMIC(T, 3, old & x, atomic_and, T x) \
    ATOMIC(T, 4, old | x, atomic_or, T x) \
    ATOMIC(T, 5, old ^ x, atomic_xor, T x) \
    ATOMIC(T, least, min(old, x), atomic_min, T x) \
    ATOMIC(T, most, max(old, x), atomic_max, T x) \
    ATOMIC(T, 10, x, atomic_xchg, T x) \
    ATOMIC(T, 10, old == expected ? x : old, atomic_cmpxchg, T expected, T x)

WORD(int, -(1 << 23), 1 << 23, 6, 7)
WORD(uint, 0, 1 << 24, 8, 9)
