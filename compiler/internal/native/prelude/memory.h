/* Loads and stores for the lanes of a mask. Bytes and shorts travel in lanes of 32 bits.
   Gathers and scatters take offsets in bytes, below 2^31. */
typedef u32 quad __attribute__((vector_size(16)));
typedef u8 vu8 __attribute__((vector_size(LANES)));
typedef u16 vu16 __attribute__((vector_size(2 * LANES)));
ACCESSORS(vu8) ACCESSORS(vu16) ACCESSORS(vu32) ACCESSORS(quad)
#define BYTES(p, n) (*(char (*)[n])(p))

/* Up to four words that follow each other, for each lane. */
typedef struct { vu32 w[4]; } words;

#define BY_LANE(T) \
    INLINE vu32 gather_lanes_##T(u64 p, vu32 offset, mask m) \
    { \
        u32 at[LANES], r[LANES] = {0}; \
        put_vu32((u64)at, offset); \
        EACH_ACTIVE(l, mask_bits(m)) r[l] = get_##T(p + at[l]); \
        return get_vu32((u64)r); \
    } \
    INLINE void scatter_##T(u64 p, vu32 offset, vu32 x, mask m) \
    { \
        u32 at[LANES], from[LANES]; \
        put_vu32((u64)at, offset); \
        put_vu32((u64)from, x); \
        EACH_ACTIVE(l, mask_bits(m)) put_##T(p + at[l], (T)from[l]); \
    }
BY_LANE(u8) BY_LANE(u16) BY_LANE(u32)

#if X86 == 512
INLINE vu32 load_u32(u64 p, mask m)
{
    vu32 r;
    __asm__("vmovdqu32 %1, %0%{%2%}%{z%}" : "=v"(r) : "m"(BYTES(p, 64)), "Yk"(m));
    return r;
}
INLINE void store_u32(u64 p, vu32 x, mask m) { __asm__("vmovdqu32 %1, %0%{%2%}" : "+m"(BYTES(p, 64)) : "v"(x), "Yk"(m)); }
#define SMALL(T, n, widen, narrow) \
    INLINE vu32 load_##T(u64 p, mask m) \
    { \
        vu32 r; \
        __asm__(widen " %1, %0%{%2%}%{z%}" : "=v"(r) : "m"(BYTES(p, n)), "Yk"(m)); \
        return r; \
    } \
    INLINE void store_##T(u64 p, vu32 x, mask m) { __asm__(narrow " %1, %0%{%2%}" : "+m"(BYTES(p, n)) : "v"(x), "Yk"(m)); }
SMALL(u8, 16, "vpmovzxbd", "vpmovdb") SMALL(u16, 32, "vpmovzxwd", "vpmovdw")
#ifdef __clang__
#define GATHER(p, offset, m) __builtin_ia32_gathersiv16si((vi32){0}, (const void *)(p), (vi32)offset, m, 1)
#else
#define GATHER(p, offset, m) __builtin_ia32_gathersiv16si((vi32){0}, (const void *)(p), (vi32)offset, (short)m, 1)
#endif
#else
#if X86
INLINE vu32 load_u32(u64 p, mask m) { return (vu32)__builtin_ia32_maskloadd256((const vi32 *)p, m); }
INLINE void store_some(u64 p, vu32 x, mask m) { __builtin_ia32_maskstored256((vi32 *)p, m, (vi32)x); }
#ifdef __clang__
#define GATHER(p, offset, m) __builtin_ia32_gatherd_d256((vi32){0}, (const int *)(p), (vi32)offset, m, 1)
#else
#define GATHER(p, offset, m) __builtin_ia32_gathersiv8si((vi32){0}, (const int *)(p), (vi32)offset, m, 1)
#endif
#define EXTEND(T, widen, p) ({ vu32 r_; __asm__(widen " %1, %0" : "=x"(r_) : "m"(BYTES(p, sizeof(v##T)))); r_; })
#else
INLINE vu32 load_u32(u64 p, mask m) { return likely(all(m)) ? get_vu32(p) : gather_lanes_u32(p, IOTA * 4, m); }
INLINE void store_some(u64 p, vu32 x, mask m) { scatter_u32(p, IOTA * 4, x, m); }
#define GATHER(p, offset, m) gather_lanes_u32(p, offset, m)
#define EXTEND(T, widen, p) __builtin_convertvector(get_v##T(p), vu32)
#endif
INLINE void store_u32(u64 p, vu32 x, mask m) { likely(all(m)) ? put_vu32(p, x) : store_some(p, x, m); }
INLINE vu16 narrow_u16(vu32 x) { return __builtin_convertvector(x, vu16); }
INLINE vu8 narrow_u8(vu32 x) { return __builtin_convertvector(narrow_u16(x), vu8); }
#define SMALL(T, widen) \
    INLINE vu32 load_##T(u64 p, mask m) { return likely(all(m)) ? EXTEND(T, widen, p) : gather_lanes_##T(p, IOTA * (u32)sizeof(T), m); } \
    INLINE void store_##T(u64 p, vu32 x, mask m) { likely(all(m)) ? put_v##T(p, narrow_##T(x)) : scatter_##T(p, IOTA * (u32)sizeof(T), x, m); }
SMALL(u8, "vpmovzxbd") SMALL(u16, "vpmovzxwd")
#endif

INLINE vu32 gather_u32(u64 p, vu32 offset, mask m) { return (vu32)GATHER(p, offset, m); }
INLINE vu32 gather_u16(u64 p, vu32 offset, mask m) { return gather_lanes_u16(p, offset, m); }
INLINE vu32 gather_u8(u64 p, vu32 offset, mask m) { return gather_lanes_u8(p, offset, m); }

INLINE vu64 gather_u64(u64 p, vu32 offset, mask m) { return vpack_u32(gather_u32(p, offset, m), gather_u32(p + 4, offset, m)); }
INLINE void scatter_u64(u64 p, vu32 offset, vu64 x, mask m)
{
    u32 at[LANES];
    put_vu32((u64)at, offset);
    EACH_ACTIVE(l, mask_bits(m)) put_u64(p + at[l], lane_u64(x, l));
}
INLINE vu64 load_u64(u64 p, mask m)
{
    return likely(all(m)) ? (vu64){(hu64)get_vu32(p), (hu64)get_vu32(p + 4 * LANES)} : gather_u64(p, IOTA * 8, m);
}
INLINE void store_u64(u64 p, vu64 x, mask m)
{
    likely(all(m)) ? put_vu32(p, (vu32)x.lo), put_vu32(p + 4 * LANES, (vu32)x.hi) : scatter_u64(p, IOTA * 8, x, m);
}

/* Four words a lane move as 16 bytes, and are transposed within each quarter of a register. */
#define WORDS_LOW(i) ((i) / 4 * 4 + (i) % 4 / 2 + (i) % 2 * LANES)
#define WORDS_HIGH(i) (WORDS_LOW(i) + 2)
#define PAIRS_LOW(i) ((i) / 4 * 4 + (i) % 2 + (i) % 4 / 2 * LANES)
#define PAIRS_HIGH(i) (PAIRS_LOW(i) + 2)
INLINE words transpose(vu32 a, vu32 b, vu32 c, vu32 d)
{
    vu32 e = SHUFFLE(a, b, WORDS_LOW), f = SHUFFLE(c, d, WORDS_LOW), g = SHUFFLE(a, b, WORDS_HIGH), h = SHUFFLE(c, d, WORDS_HIGH);
    return (words){{SHUFFLE(e, f, PAIRS_LOW), SHUFFLE(e, f, PAIRS_HIGH), SHUFFLE(g, h, PAIRS_LOW), SHUFFLE(g, h, PAIRS_HIGH)}};
}
#if X86 == 512
#define QUADS(at, j) ({ vu32 r_; __asm__("vmovups %1, %x0; vinsertf32x4 $1, %2, %0, %0; vinsertf32x4 $2, %3, %0, %0; vinsertf32x4 $3, %4, %0, %0" \
    : "=v"(r_) : "m"(BYTES(at(j), 16)), "m"(BYTES(at(j + 4), 16)), "m"(BYTES(at(j + 8), 16)), "m"(BYTES(at(j + 12), 16))); r_; })
#elif X86
#define QUADS(at, j) ({ vu32 r_; __asm__("vmovups %1, %x0; vinsertf128 $1, %2, %0, %0" : "=x"(r_) : "m"(BYTES(at(j), 16)), "m"(BYTES(at(j + 4), 16))); r_; })
#else
#define QUADS(at, j) ({ vu32 r_; UNROLLED for (int q = 0; q < LANES; q += 4) put_quad((u64)&r_ + 4 * (u64)q, get_quad(at(j + q))); r_; })
#endif
#define ROWS(at) transpose(QUADS(at, 0), QUADS(at, 1), QUADS(at, 2), QUADS(at, 3))
#define QUAD_OF(rows, l) get_quad((u64)&rows.w[(l) % 4] + (l) / 4 * 16)

/* A lane that is not active reads at offset zero, which is inside if any lane is. */
INLINE words gather_quads(u64 p, vu32 offset, mask m)
{
    u32 at[LANES];
    put_vu32((u64)at, vselect_u32(m, offset, vsplat_u32(0)));
    __asm__("" : "+m"(at)); /* reloading is quicker than extracting */
#define AT_OFFSET(l) (p + at[l])
    return any(m) ? ROWS(AT_OFFSET) : (words){0};
}
INLINE void scatter_quads(u64 p, vu32 offset, words x, mask m)
{
    u32 at[LANES];
    words rows = transpose(x.w[0], x.w[1], x.w[2], x.w[3]);
    put_vu32((u64)at, offset);
    EACH_ACTIVE(l, mask_bits(m)) put_quad(p + at[l], QUAD_OF(rows, l));
}
/* These two are for a mask that is full. */
INLINE words load_rows(u64 p, s64 stride)
{
#define AT_STRIDE(l) (p + (u64)((l) * stride))
    return ROWS(AT_STRIDE);
}
INLINE void store_rows(u64 p, s64 stride, words x)
{
    words rows = transpose(x.w[0], x.w[1], x.w[2], x.w[3]);
#define PUT_ROW(l) put_quad(AT_STRIDE(l), QUAD_OF(rows, (u64)(l)))
    LIST(PUT_ROW);
}

/* Whether the active lanes' offsets step evenly from that of lane 0. */
INLINE int steps_evenly(vu32 offset, u32 stride, mask m) { return !any(m & vne_u32(offset, offset[0] + IOTA * stride)); }
