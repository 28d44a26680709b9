/* What the runtime passes, and scalar operations with OpenCL's meaning. Integers
   are held unsigned, so that they wrap; a name with an s takes them as signed. */
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline, unused))
#define COLD static __attribute__((noinline, cold, unused))
#define UNUSED __attribute__((unused))
#define EXPORT __attribute__((visibility("default")))
#define likely(c) __builtin_expect(!!(c), 1)
#define assume(c) ((c) ? (void)0 : __builtin_unreachable())

#ifndef PROVED
#define PROVED 0
#endif
#ifndef LOCAL_0
#define LOCAL_0 0
#define LOCAL_1 0
#define LOCAL_2 0
#endif
#define proved(param) (((u64)PROVED >> (param)) & 1)

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;
typedef float f32;
typedef double f64;

typedef struct { u64 pointer, start, size; } argument;
typedef struct { u64 lo[3], hi[3]; } box;

typedef struct {
    u64 dims, offset[3], global[3], local[3];
    const argument *args;
    u32 bad_write, bad_read;
} launch;

typedef struct {
    u64 pixels, start, size;
    s32 width, height, depth;
    u32 order, type, pixel_size;
} image;

/* get and put reach memory at any alignment. */
#define ACCESSORS(T) \
    typedef T __attribute__((may_alias, aligned(1))) loose_##T; \
    INLINE T get_##T(u64 p) { return *(const loose_##T *)p; } \
    INLINE void put_##T(u64 p, T x) { *(loose_##T *)p = x; }
ACCESSORS(u8) ACCESSORS(u16) ACCESSORS(u32) ACCESSORS(u64) ACCESSORS(f32) ACCESSORS(f64)

#define BITCAST(TO, FROM) \
    INLINE TO TO##_bits(FROM x) { TO r; __builtin_memcpy(&r, &x, sizeof r); return r; }
BITCAST(f32, u32) BITCAST(u32, f32) BITCAST(f64, u64) BITCAST(u64, f64)

/* A division by zero divides by one. */
#define INTEGER_OPERATIONS(U, S, CLZ, POPCOUNT) \
    INLINE U div_##U(U a, U b) { return b ? a / b : a; } \
    INLINE U div_##S(U a, U b) { return b + 1 > 1 ? (U)((S)a / (S)b) : b ? -a : a; } \
    INLINE U shr_##S(U a, U b) { return (U)((S)a >> b); } \
    INLINE int lt_##S(U a, U b) { return (S)a < (S)b; } \
    INLINE int le_##S(U a, U b) { return (S)a <= (S)b; } \
    INLINE U min_##U(U a, U b) { return a < b ? a : b; } \
    INLINE U max_##U(U a, U b) { return a > b ? a : b; } \
    INLINE U min_##S(U a, U b) { return (U)((S)a < (S)b ? (S)a : (S)b); } \
    INLINE U max_##S(U a, U b) { return (U)((S)a > (S)b ? (S)a : (S)b); } \
    INLINE U clz_##U(U a) { return a ? (U)CLZ(a) : 8 * sizeof a; } \
    INLINE U popcount_##U(U a) { return (U)POPCOUNT(a); }
INTEGER_OPERATIONS(u32, s32, __builtin_clz, __builtin_popcount)
INTEGER_OPERATIONS(u64, s64, __builtin_clzll, __builtin_popcountll)

INLINE u32 mulhi_u32(u32 a, u32 b) { return (u32)((u64)a * b >> 32); }
#define BYTE_AT(shift, result) ({ u32 x UNUSED = a >> shift & 255, y = b >> shift & 255; (u32)(u8)(result) << shift; })
#define BYTEWISE(name, result) \
    INLINE u32 name##bytes_u32(u32 a, u32 b) { return BYTE_AT(0, result) | BYTE_AT(8, result) | BYTE_AT(16, result) | BYTE_AT(24, result); }
BYTEWISE(min, min_u32(x, y)) BYTEWISE(max, max_u32(x, y)) BYTEWISE(add, x + y) BYTEWISE(sub, x - y)
BYTEWISE(eq, -(x == y)) BYTEWISE(permute, a >> 8 * y)
INLINE u64 pack_u32(u32 low, u32 high) { return (u64)high << 32 | low; }

#if defined(__FMA__) || defined(__ARM_FEATURE_FMA) || defined(__FP_FAST_FMA)
#define FUSED 1
#else
#define FUSED 0
#endif

/* gcc 12 makes a truncation of a conversion to an integer and back, which may give -0. */
#define OPAQUE(T, constraint, x) ({ T opaque_ = x; __asm__("" : "+" constraint(opaque_)); opaque_; })

/* A float that its integer cannot hold becomes the lowest integer. */
#define FLOAT_OPERATIONS(F, f) \
    INLINE F sqrt_##F(F a) { return __builtin_sqrt##f(a); } \
    INLINE F fma_##F(F a, F b, F c) { return __builtin_fma##f(a, b, c); } \
    INLINE F mad_##F(F a, F b, F c) { return FUSED ? fma_##F(a, b, c) : a * b + c; } \
    INLINE F floor_##F(F a) { return __builtin_floor##f(a); } \
    INLINE F ceil_##F(F a) { return __builtin_ceil##f(a); } \
    INLINE F trunc_##F(F a) { return __builtin_trunc##f(a); } \
    INLINE F rint_##F(F a) { return __builtin_rint##f(a); } \
    INLINE F abs_##F(F a) { return __builtin_fabs##f(a); } \
    INLINE F min_##F(F a, F b) { return a < b ? a : b; } \
    INLINE F max_##F(F a, F b) { return a > b ? a : b; } \
    INLINE F F##_from_u32(u32 a) { return (F)a; } \
    INLINE F F##_from_s32(u32 a) { return (F)(s32)a; } \
    INLINE F F##_from_u64(u64 a) { return (F)a; } \
    INLINE F F##_from_s64(u64 a) { return (F)(s64)a; } \
    INLINE u32 s32_from_##F(F a) { return abs_##F(a) < 0x1p31f ? OPAQUE(u32, "r", (u32)(s32)a) : 1u << 31; } \
    INLINE u64 s64_from_##F(F a) { return abs_##F(a) < 0x1p63f ? OPAQUE(u64, "r", (u64)(s64)a) : (u64)1 << 63; } \
    INLINE u32 u32_from_##F(F a) { return (u32)s64_from_##F(a); } \
    INLINE u64 u64_from_##F(F a) { return a >= 0x1p63f && a < 0x1p64f ? (u64)a : s64_from_##F(a); }
FLOAT_OPERATIONS(f32, f)
FLOAT_OPERATIONS(f64, )

#if defined(__x86_64__)
#define FLOAT_REGISTER "x"
#elif defined(__aarch64__)
#define FLOAT_REGISTER "w"
#else
#define FLOAT_REGISTER "m"
#endif
INLINE f32 roughrsqrt_f32(f32 a) { return 1 / sqrt_f32(a); }

/* HALVES says whether the processor converts halves. If not, the kernel computes these two and discards the results. */
#if defined(__F16C__)
#define HALVES 1
INLINE f32 fromhalf_u32(u32 a) { f32 r; __asm__("vcvtph2ps %1, %0" : "=x"(r) : "x"(f32_bits(a))); return r; }
INLINE u32 tohalf_f32(f32 a) { f32 r; __asm__("vcvtps2ph $0, %1, %0" : "=x"(r) : "x"(a)); return u32_bits(r) & 0xffff; }
#else
#define HALVES 0
INLINE f32 fromhalf_u32(u32 a UNUSED) { return 0; }
INLINE u32 tohalf_f32(f32 a UNUSED) { return 0; }
#endif

/* gcc 12 drops a narrowing and a widening that follow each other, once it has vectorised them. */
INLINE f32 f32_from_f64(f64 a)
{
    f32 r = (f32)a;
    __asm__("" : "+" FLOAT_REGISTER(r));
    return r;
}
INLINE f64 f64_from_f32(f32 a) { return a; }
INLINE u32 u32_from_u64(u64 a) { return (u32)a; }
INLINE u64 u64_from_u32(u32 a) { return a; }
INLINE u64 u64_from_s32(u32 a) { return (u64)(s64)(s32)a; }

/* A kernel runs on the program's own threads, which may round another way, trap, or flush
   subnormals, as all do once a library built with -ffast-math is loaded. */
#if defined(__x86_64__)
enum { USUAL_MODE = 0x1f80, RAISED_FLAGS = 0x3f };
INLINE u64 float_mode(void) { return __builtin_ia32_stmxcsr(); }
INLINE void set_float_mode(u64 mode) { __builtin_ia32_ldmxcsr((u32)mode); }
#elif defined(__aarch64__)
enum { USUAL_MODE = 0, RAISED_FLAGS = 0 };
INLINE u64 float_mode(void)
{
    u64 mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
INLINE void set_float_mode(u64 mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
enum { USUAL_MODE = 0, RAISED_FLAGS = 0 };
INLINE u64 float_mode(void) { return USUAL_MODE; }
INLINE void set_float_mode(u64 mode) { (void)mode; }
#endif
INLINE int is_usual(u64 mode) { return (mode & ~(u64)RAISED_FLAGS) == USUAL_MODE; }

/* whole_groups returns the work-items along a dimension that lie in groups of the full size. */
INLINE u64 whole_groups(const launch *launch, int d) { return launch->global[d] - launch->global[d] % launch->local[d]; }

/* ragged_part cuts a box down to its smaller groups along the dimensions in the set ends, and to its
   full ones along the others. It returns whether anything is left. */
INLINE int ragged_part(box *part, const launch *launch, int ends)
{
    int left = 1;
    for (int d = 0; d < 3; d++) {
        if (ends >> d & 1)
            part->lo[d] = max_u64(part->lo[d], whole_groups(launch, d));
        else
            part->hi[d] = min_u64(part->hi[d], whole_groups(launch, d));
        left &= part->lo[d] < part->hi[d];
    }
    return left;
}

/* The loops over a box, whose work-groups have one size. */
#define DIMENSION(d) \
    const u64 global_offset_##d UNUSED = launch->offset[d], global_size_##d UNUSED = launch->global[d], \
        begin_##d = box->lo[d], end_##d = box->hi[d], enqueued_size_##d UNUSED = LOCAL_##d ? LOCAL_##d : launch->local[d], \
        local_size_##d UNUSED = LOCAL_##d ? LOCAL_##d : begin_##d < whole_groups(launch, d) ? launch->local[d] : launch->global[d] - whole_groups(launch, d);
#define EACH_ITEM(d, step) for (u64 item_##d = begin_##d; item_##d < end_##d; item_##d += step)
#define EACH_GROUP(d) for (u64 group_id_##d = begin_##d / enqueued_size_##d; group_id_##d * enqueued_size_##d < end_##d; group_id_##d++)
#define EACH_LOCAL(d, step) for (u64 local_id_##d = 0; local_id_##d < local_size_##d; local_id_##d += step)
#define RECALL(d) local_id_##d = LOCAL_##d == 1 ? 0 : kept->id[d]; assume(local_id_##d < local_size_##d);
#define ITEM(d) item_##d = group_id_##d * enqueued_size_##d + local_id_##d;
