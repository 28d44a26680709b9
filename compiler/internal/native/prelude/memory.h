/* Loads and stores for the lanes of a mask. Bytes and shorts travel in lanes of 32 bits.
   Gathers and scatters take offsets in bytes, below 2^31. */
typedef u32 quad __attribute__((vector_size(16)));
typedef u8 vu8 __attribute__((vector_size(LANES)));
typedef u16 vu16 __attribute__((vector_size(2 * LANES)));
ACCESSORS(vu8) ACCESSORS(vu16) ACCESSORS(vu32) ACCESSORS(quad)

/* Sixteen bytes that follow each other, for each lane. */
typedef struct { vu32 w[4]; } words;
typedef struct { vu64 w[2]; } duo;

/* SPREAD puts the lanes of x in the array name, which only constants may index. With AVX2 they
   leave in pairs through registers, which takes half the time of reloading them. */
#if X86 == 256
#define SPREAD(name, x) \
    u64 name[LANES]; \
    UNROLLED for (int i_ = 0; i_ < LANES / 2; i_++) { \
        u64 pair_ = ((hu64)(x))[i_]; \
        __asm__("" : "+r"(pair_)); \
        name[2 * i_] = (u32)pair_, name[2 * i_ + 1] = pair_ >> 32; \
    }
#else
#define SPREAD(name, x) \
    u32 name[LANES]; \
    put_vu32((u64)name, x); \
    __asm__("" : "+m"(name));
#endif

/* OFFSETS spreads a gather's as at. A lane that is not active reads at offset zero, which is inside if any lane is. */
#define OFFSETS(offset, m) \
    vu32 harmless_ = surely_all(m) ? offset : vselect_u32(m, offset, vsplat_u32(0)); \
    SPREAD(at, harmless_)
/* BY_OFFSET is BY_LANE with each lane of the vector offset_ as offset_l. */
#define BY_OFFSET(m, ...) \
    if (likely(all(m))) { \
        SPREAD(spread_, offset_) \
        EACH_LANE(l) { u64 offset_l = spread_[l]; __VA_ARGS__; } \
    } else \
        BY_LANE(m, { u64 offset_l = LANE(u32, offset_); __VA_ARGS__; })
#define AT_OFFSET(l) (p + at[l])
#define AT_STRIDE(l) (p + (u64)((s64)(l) * stride))

/* LOADS gives each lane l the element at the address at(l). gcc would assemble some of these on the stack. */
#if X86
#define INSERT(name, n, q, p, bytes) __asm__(name " $" #n ", %1, %0, %0" : "+x"(q) : "m"(BYTES(p, bytes)))
#define FOUR_u8(q, at, l) quad q = {get_u8(at(l))}; INSERT("vpinsrb", 4, q, at(l + 1), 1); INSERT("vpinsrb", 8, q, at(l + 2), 1); INSERT("vpinsrb", 12, q, at(l + 3), 1)
#define FOUR_u16(q, at, l) quad q = {get_u16(at(l))}; INSERT("vpinsrw", 2, q, at(l + 1), 2); INSERT("vpinsrw", 4, q, at(l + 2), 2); INSERT("vpinsrw", 6, q, at(l + 3), 2)
#define FOUR_u32(q, at, l) quad q = {get_u32(at(l))}; INSERT("vpinsrd", 1, q, at(l + 1), 4); INSERT("vpinsrd", 2, q, at(l + 2), 4); INSERT("vpinsrd", 3, q, at(l + 3), 4)
#endif
#if X86 == 512
#define LOADS(T, at) ({ FOUR_##T(a_, at, 0); FOUR_##T(b_, at, 4); FOUR_##T(c_, at, 8); FOUR_##T(d_, at, 12); vu32 r_; \
    __asm__("vinserti32x4 $1, %2, %g1, %0; vinserti32x4 $2, %3, %0, %0; vinserti32x4 $3, %4, %0, %0" : "=&v"(r_) : "x"(a_), "x"(b_), "x"(c_), "x"(d_)); r_; })
#elif X86
#define LOADS(T, at) ({ FOUR_##T(a_, at, 0); FOUR_##T(b_, at, 4); vu32 r_; __asm__("vinserti128 $1, %2, %t1, %0" : "=x"(r_) : "x"(a_), "x"(b_)); r_; })
#else
#define LOADS(T, at) MAP(vu32, LANES, get_##T(at(l)))
#endif

/* like_active makes the idle lanes copies of an active one. Storing that again is quicker than a loop of unforeseen length. */
INLINE vu32 like_active(vu32 x, mask m)
{
#if X86
    return surely_all(m) ? x : vselect_u32(m, x, ASM2(vu32, "vpermd", vsplat_u32(first_lane(m)), x));
#else
    return surely_all(m) ? x : vselect_u32(m, x, vsplat_u32(x[first_lane(m)]));
#endif
}

#define ONE_BY_ONE(T) \
    INLINE vu32 gather_lanes_##T(u64 p, vu32 offset, mask m) \
    { \
        OFFSETS(offset, m) \
        return likely(any(m)) ? LOADS(T, AT_OFFSET) : vsplat_u32(0); \
    } \
    INLINE void scatter_lanes_##T(u64 p, vu32 offset, vu32 x, mask m) \
    { \
        if (!likely(any(m))) \
            return; \
        vu32 places = like_active(offset, m), values = like_active(x, m); \
        SPREAD(at, places) \
        EACH_LANE(l) put_##T(AT_OFFSET(l), (T)values[l]); \
    } \
    INLINE vu32 load_lanes_##T(u64 p, mask m) \
    { \
        u32 r[LANES] = {0}; \
        EACH_ACTIVE(l, mask_bits(m)) r[l] = get_##T(p + l * sizeof(T)); \
        return get_vu32((u64)r); \
    }
ONE_BY_ONE(u8) ONE_BY_ONE(u16) ONE_BY_ONE(u32)

#if X86 == 512
INLINE vu32 load_u32(u64 p, mask m)
{
    if (surely_all(m))
        return get_vu32(p);
    vu32 r;
    __asm__("vmovdqu32 %1, %0%{%2%}%{z%}" : "=v"(r) : "m"(BYTES(p, 64)), "Yk"(m));
    return r;
}
INLINE void store_u32(u64 p, vu32 x, mask m)
{
    if (surely_all(m))
        put_vu32(p, x);
    else
        __asm__("vmovdqu32 %1, %0%{%2%}" : "+m"(BYTES(p, 64)) : "v"(x), "Yk"(m));
}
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
INLINE vu32 load_u32(u64 p, mask m) { return surely_all(m) ? get_vu32(p) : (vu32)__builtin_ia32_maskloadd256((const vi32 *)p, m); }
INLINE void store_some(u64 p, vu32 x, mask m) { __builtin_ia32_maskstored256((vi32 *)p, m, (vi32)x); }
#if defined(__znver1__) || defined(__znver2__) || defined(__znver3__) /* their instruction is slower than eight loads */
#define GATHER(p, offset, m) gather_lanes_u32(p, offset, m)
#elif defined(__clang__)
#define GATHER(p, offset, m) __builtin_ia32_gatherd_d256((vi32){0}, (const int *)(p), (vi32)offset, m, 1)
#else
#define GATHER(p, offset, m) __builtin_ia32_gathersiv8si((vi32){0}, (const int *)(p), (vi32)offset, m, 1)
#endif
#define EXTEND(T, widen, p) ({ vu32 r_; __asm__(widen " %1, %0" : "=x"(r_) : "m"(BYTES(p, sizeof(v##T)))); r_; })
#else
INLINE vu32 load_u32(u64 p, mask m) { return likely(all(m)) ? get_vu32(p) : load_lanes_u32(p, m); }
INLINE void store_some(u64 p, vu32 x, mask m) { scatter_lanes_u32(p, IOTA * 4, x, m); }
#define GATHER(p, offset, m) gather_lanes_u32(p, offset, m)
#define EXTEND(T, widen, p) __builtin_convertvector(get_v##T(p), vu32)
#endif
INLINE void store_u32(u64 p, vu32 x, mask m) { likely(all(m)) ? put_vu32(p, x) : store_some(p, x, m); }
INLINE vu16 narrow_u16(vu32 x) { return __builtin_convertvector(x, vu16); }
INLINE vu8 narrow_u8(vu32 x) { return __builtin_convertvector(narrow_u16(x), vu8); }
#define SMALL(T, widen) \
    INLINE vu32 load_##T(u64 p, mask m) { return likely(all(m)) ? EXTEND(T, widen, p) : load_lanes_##T(p, m); } \
    INLINE void store_##T(u64 p, vu32 x, mask m) { likely(all(m)) ? put_v##T(p, narrow_##T(x)) : scatter_lanes_##T(p, IOTA * (u32)sizeof(T), x, m); }
SMALL(u8, "vpmovzxbd") SMALL(u16, "vpmovzxwd")
#endif

INLINE vu32 gather_u32(u64 p, vu32 offset, mask m) { return (vu32)GATHER(p, offset, m); }
INLINE vu32 gather_u16(u64 p, vu32 offset, mask m) { return gather_lanes_u16(p, offset, m); }
INLINE vu32 gather_u8(u64 p, vu32 offset, mask m) { return gather_lanes_u8(p, offset, m); }

#define SCATTER(T) INLINE void scatter_##T(u64 p, vu32 offset, vu32 x, mask m) { scatter_lanes_##T(p, offset, x, m); }
SCATTER(u8) SCATTER(u16)
#if X86 == 512
INLINE void scatter_u32(u64 p, vu32 offset, vu32 x, mask m)
{
    if (!store_rising(p, offset, x, m))
        __builtin_ia32_scattersiv16si((void *)p, m, (vi32)offset, (vi32)x, 1);
}
#else
SCATTER(u32)
#endif

INLINE vu64 gather_u64(u64 p, vu32 offset, mask m)
{
#if X86 == 512
#define GATHER_HALF(i) (hu64)__builtin_ia32_gathersiv8di((hlong){0}, (const void *)p, offsets.half[i], (u8)(m >> 8 * i), 1)
    union { vu32 all; s32 __attribute__((vector_size(2 * LANES))) half[2]; } offsets = {offset};
    return (vu64){GATHER_HALF(0), GATHER_HALF(1)};
#else
    OFFSETS(offset, m)
    if (!likely(any(m)))
        return vsplat_u64(0);
#define GET_LOW(l) get_u64(AT_OFFSET(l))
#define GET_HIGH(l) get_u64(AT_OFFSET(l + LANES / 2))
    return (vu64){{HALF_LIST(GET_LOW)}, {HALF_LIST(GET_HIGH)}};
#endif
}
INLINE void scatter_u64(u64 p, vu32 offset, vu64 x, mask m)
{
    if (likely(all(m))) {
        SPREAD(at, offset)
        EACH_LANE(l) put_u64(AT_OFFSET(l), CONSTANT_LANE(x, l));
    } else
        EACH_ACTIVE(l, mask_bits(m)) put_u64(p + LANE(u32, offset), lane_u64(x, l));
}
/* Lanes of 64 bits move as twice as many words. */
INLINE mask half_mask(mask m, int high)
{
    vu64 wide = vselect_u64(m, vsplat_u64(UINT64_MAX), vsplat_u64(0));
    return vlt_s32((vu32)(high ? wide.hi : wide.lo), vsplat_u32(0));
}
INLINE vu64 load_u64(u64 p, mask m)
{
    if (likely(all(m)))
        return (vu64){(hu64)get_vu32(p), (hu64)get_vu32(p + 4 * LANES)};
    return (vu64){(hu64)load_u32(p, half_mask(m, 0)), (hu64)load_u32(p + 4 * LANES, half_mask(m, 1))};
}
INLINE void store_u64(u64 p, vu64 x, mask m)
{
    if (likely(all(m)))
        put_vu32(p, (vu32)x.lo), put_vu32(p + 4 * LANES, (vu32)x.hi);
    else
        store_u32(p, (vu32)x.lo, half_mask(m, 0)), store_u32(p + 4 * LANES, (vu32)x.hi, half_mask(m, 1));
}

/* Sixteen bytes a lane move as they are, and are transposed within each 16 bytes of four registers.
   ROW_K(r, q) is the lane whose bytes are the qth of register r before that, and PLACE_K is the inverse. */
#define ROW_quads(r, q) (r + 4 * (q))
#define ROW_duos(r, q) (r % 2 + r / 2 * (LANES / 2) + 2 * (q))
#define PLACE_quads(l) ((l) % 4 * 4 * LANES + (l) / 4 * 16)
#define PLACE_duos(l) (((l) % 2 + (l) / (LANES / 2) * 2) * 4 * LANES + (l) % (LANES / 2) / 2 * 16)
typedef words lanes_quads;
typedef duo lanes_duos;
INLINE words from_rows_quads(words x)
{
    vu32 a = SHUFFLE(x.w[0], x.w[1], WORDS_LOW), b = SHUFFLE(x.w[2], x.w[3], WORDS_LOW);
    vu32 c = SHUFFLE(x.w[0], x.w[1], WORDS_HIGH), d = SHUFFLE(x.w[2], x.w[3], WORDS_HIGH);
    return (words){{SHUFFLE(a, b, PAIRS_LOW), SHUFFLE(a, b, PAIRS_HIGH), SHUFFLE(c, d, PAIRS_LOW), SHUFFLE(c, d, PAIRS_HIGH)}};
}
INLINE words to_rows_quads(words x) { return from_rows_quads(x); }
INLINE duo from_rows_duos(words x)
{
    return (duo){{{(hu64)SHUFFLE(x.w[0], x.w[1], PAIRS_LOW), (hu64)SHUFFLE(x.w[2], x.w[3], PAIRS_LOW)},
        {(hu64)SHUFFLE(x.w[0], x.w[1], PAIRS_HIGH), (hu64)SHUFFLE(x.w[2], x.w[3], PAIRS_HIGH)}}};
}
INLINE words to_rows_duos(duo x)
{
    return (words){{SHUFFLE(x.w[0].lo, x.w[1].lo, PAIRS_LOW), SHUFFLE(x.w[0].lo, x.w[1].lo, PAIRS_HIGH),
        SHUFFLE(x.w[0].hi, x.w[1].hi, PAIRS_LOW), SHUFFLE(x.w[0].hi, x.w[1].hi, PAIRS_HIGH)}};
}
#define ROW(K, at, r, q) "m"(BYTES(at(ROW_##K(r, q)), 16))
#if X86 == 512
#define REGISTER(K, at, r) ({ vu32 r_; __asm__("vmovups %1, %x0; vinsertf32x4 $1, %2, %0, %0; vinsertf32x4 $2, %3, %0, %0; vinsertf32x4 $3, %4, %0, %0" \
    : "=v"(r_) : ROW(K, at, r, 0), ROW(K, at, r, 1), ROW(K, at, r, 2), ROW(K, at, r, 3)); r_; })
#elif X86
#define REGISTER(K, at, r) ({ vu32 r_; __asm__("vmovups %1, %x0; vinsertf128 $1, %2, %0, %0" : "=x"(r_) : ROW(K, at, r, 0), ROW(K, at, r, 1)); r_; })
#else
#define REGISTER(K, at, r) ({ vu32 r_; UNROLLED for (u64 q = 0; q < LANES / 4; q++) put_quad((u64)&r_ + 16 * q, get_quad(at(ROW_##K(r, q)))); r_; })
#endif
#define ROWS(K, at) from_rows_##K((words){{REGISTER(K, at, 0), REGISTER(K, at, 1), REGISTER(K, at, 2), REGISTER(K, at, 3)}})

/* Lanes that lie stride bytes apart, with gaps. The bytes in the gaps are inside the same memory, and may be read. */
#define STRIDED_LOW(l) get_u64(AT_STRIDE(l))
#define STRIDED_HIGH(l) get_u64(AT_STRIDE(l + LANES / 2))
#define ALTERNATE_WORDS(i) (2 * (i) + ((i) >= LANES / 2))
#define ALTERNATE_PAIRS(i) (2 * (i) - (i) % 2 + 2 * ((i) >= LANES / 2))
/* Where lanes lie 3 or 4 bytes apart, each four of them are picked out of 16 bytes. None of those passes the last lane's end. */
#define IS_CLOSE(stride) (X86 && (stride == 3 || stride == 4))
#if X86
#define CLOSE_START(l) min_u32((l) / 4 * 4 * stride, (LANES - 1) * stride + size - 16)
#define CLOSE_PICK(l) ((((l) * stride - CLOSE_START(l)) * 0x01010101 + 0x03020100) | (u32)(0x80808080ull << 8 * size))
#define CLOSE_AT(l) (p + CLOSE_START(l))
INLINE vu32 load_close(u64 p, u32 stride, u32 size) { return ASM2(vu32, "vpshufb", REGISTER(quads, CLOSE_AT, 0), ((vu32){LIST(CLOSE_PICK)})); }
#else
#define load_close(p, stride, size) vsplat_u32(0)
#endif
#define LOAD_STRIDED(T) \
    INLINE vu32 load_strided_##T(u64 p, s64 stride) \
    { \
        if (IS_SHORT(stride)) \
            return load_short(p, stride, sizeof(T)) & (T)-1; \
        return IS_CLOSE(stride) ? load_close(p, (u32)stride, sizeof(T)) : LOADS(T, AT_STRIDE); \
    }
LOAD_STRIDED(u8) LOAD_STRIDED(u16)
INLINE vu32 load_strided_u32(u64 p, s64 stride)
{
    if (IS_SHORT(stride) && stride != 8)
        return load_short(p, stride, 4);
    if (IS_CLOSE(stride))
        return load_close(p, (u32)stride, 4);
    return stride == 8 ? SHUFFLE(get_vu32(p), get_vu32(p + 4 * LANES - 4), ALTERNATE_WORDS) : LOADS(u32, AT_STRIDE);
}
INLINE hu64 load_alternate(u64 p) { return (hu64)SHUFFLE(get_vu32(p), get_vu32(p + 4 * LANES - 8), ALTERNATE_PAIRS); }
INLINE vu64 load_strided_u64(u64 p, s64 stride)
{
    if (stride == 16)
        return (vu64){load_alternate(p), load_alternate(p + 8 * LANES)};
    return (vu64){{HALF_LIST(STRIDED_LOW)}, {HALF_LIST(STRIDED_HIGH)}};
}
#define STORES_SHORT(T, stride) (IS_SHORT(stride) && sizeof(T) > 1 && ABSOLUTE(stride) >= sizeof(T) && ABSOLUTE(stride) <= 16)
#define STORE_STRIDED(T) \
    INLINE void store_strided_##T(u64 p, s64 stride, vu32 x) \
    { \
        if (STORES_SHORT(T, stride)) \
            store_short(p, stride, sizeof(T), x, x); \
        else \
            EACH_LANE(l) put_##T(AT_STRIDE(l), (T)x[l]); \
    }
STORE_STRIDED(u8) STORE_STRIDED(u16) STORE_STRIDED(u32)
INLINE void store_strided_u64(u64 p, s64 stride, vu64 x)
{
    if (STORES_SHORT(u64, stride))
        store_short(p, stride, 8, (vu32)x.lo, (vu32)x.hi);
    else
        EACH_LANE(l) put_u64(AT_STRIDE(l), CONSTANT_LANE(x, l));
}

/* Three bytes a lane. store_u24 leaves no gaps, as in a row of RGB pixels. */
INLINE void scatter_u24(u64 p, vu32 offset, vu32 x, mask m)
{
    EACH_ACTIVE(l, mask_bits(m)) __builtin_memcpy((char *)p + LANE(u32, offset), &LANE(u32, x), 3);
}
INLINE void store_u24(u64 p, vu32 x, mask m)
{
#if X86
#define THREE_OF_FOUR(l) ((l) % 4 == 0 ? 0x04020100 : (l) % 4 == 1 ? 0x09080605 : 0x0e0d0c0a)
#define WORD_OF_THREE(l) ((l) / 3 * 4 % LANES + (l) % 3)
    if (likely(all(m))) {
        vu32 squeezed = ASM2(vu32, "vpshufb", x, ((vu32){LIST(THREE_OF_FOUR)})), packed = SHUFFLE(squeezed, squeezed, WORD_OF_THREE);
        __builtin_memcpy((void *)p, &packed, 3 * LANES);
        return;
    }
#endif
    scatter_u24(p, IOTA * 3, x, m);
}

/* Rows that follow each other, in either direction, move as whole vectors. Two rounds of shuffles transpose them. */
#define IS_DENSE(stride) (X86 == 512 && (stride == 16 || stride == -16))
#define WORD_PAIRS_LOW(i) ((i) % (LANES / 2) * 4 + (i) / (LANES / 2))
#define WORD_PAIRS_HIGH(i) (WORD_PAIRS_LOW(i) + 2)
#define HIGH_HALVES(i) (LOW_HALVES(i) + LANES / 2)
#define ROWS_LOW(i) ((i) / 4 + (i) % 4 * (LANES / 2))
#define ROWS_HIGH(i) (ROWS_LOW(i) + LANES / 4)
#define EVEN_PAIRS(i) (2 * (i) - (i) % 2)
#define ODD_PAIRS(i) (EVEN_PAIRS(i) + 2)
#define ZIP_PAIRS_LOW(i) ((i) / 4 * 2 + (i) % 2 + (i) % 4 / 2 * LANES)
#define ZIP_PAIRS_HIGH(i) (ZIP_PAIRS_LOW(i) + LANES / 2)
#define ROWS_REVERSED(i) ((i) ^ (LANES - 4))
#define DENSE_AT(r) (stride > 0 ? p + r * 4 * LANES : p + 16 - (r + 1) * 4 * LANES)
INLINE vu32 in_order(vu32 x, s64 stride) { return stride > 0 ? x : SHUFFLE(x, x, ROWS_REVERSED); }
#define GET_DENSE(r) in_order(get_vu32(DENSE_AT(r)), stride)
#define PUT_DENSE(r, x) put_vu32(DENSE_AT(r), in_order(x, stride))
INLINE words load_dense_quads(u64 p, s64 stride)
{
    vu32 r0 = GET_DENSE(0), r1 = GET_DENSE(1), r2 = GET_DENSE(2), r3 = GET_DENSE(3);
    vu32 a = SHUFFLE(r0, r1, WORD_PAIRS_LOW), b = SHUFFLE(r2, r3, WORD_PAIRS_LOW);
    vu32 c = SHUFFLE(r0, r1, WORD_PAIRS_HIGH), d = SHUFFLE(r2, r3, WORD_PAIRS_HIGH);
    return (words){{SHUFFLE(a, b, LOW_HALVES), SHUFFLE(a, b, HIGH_HALVES), SHUFFLE(c, d, LOW_HALVES), SHUFFLE(c, d, HIGH_HALVES)}};
}
INLINE void store_dense_quads(u64 p, s64 stride, words x)
{
    vu32 a = SHUFFLE(x.w[0], x.w[1], LOW_HALVES), b = SHUFFLE(x.w[0], x.w[1], HIGH_HALVES);
    vu32 c = SHUFFLE(x.w[2], x.w[3], LOW_HALVES), d = SHUFFLE(x.w[2], x.w[3], HIGH_HALVES);
    PUT_DENSE(0, SHUFFLE(a, c, ROWS_LOW)), PUT_DENSE(1, SHUFFLE(a, c, ROWS_HIGH));
    PUT_DENSE(2, SHUFFLE(b, d, ROWS_LOW)), PUT_DENSE(3, SHUFFLE(b, d, ROWS_HIGH));
}
INLINE duo load_dense_duos(u64 p, s64 stride)
{
    vu32 r0 = GET_DENSE(0), r1 = GET_DENSE(1), r2 = GET_DENSE(2), r3 = GET_DENSE(3);
    return (duo){{{(hu64)SHUFFLE(r0, r1, EVEN_PAIRS), (hu64)SHUFFLE(r2, r3, EVEN_PAIRS)},
        {(hu64)SHUFFLE(r0, r1, ODD_PAIRS), (hu64)SHUFFLE(r2, r3, ODD_PAIRS)}}};
}
INLINE void store_dense_duos(u64 p, s64 stride, duo x)
{
    PUT_DENSE(0, SHUFFLE(x.w[0].lo, x.w[1].lo, ZIP_PAIRS_LOW)), PUT_DENSE(1, SHUFFLE(x.w[0].lo, x.w[1].lo, ZIP_PAIRS_HIGH));
    PUT_DENSE(2, SHUFFLE(x.w[0].hi, x.w[1].hi, ZIP_PAIRS_LOW)), PUT_DENSE(3, SHUFFLE(x.w[0].hi, x.w[1].hi, ZIP_PAIRS_HIGH));
}

/* load_rows and store_rows are for a mask that is full. */
#define SIXTEEN(K) \
    INLINE lanes_##K gather_##K(u64 p, vu32 offset, mask m) \
    { \
        OFFSETS(offset, m) \
        return likely(any(m)) ? ROWS(K, AT_OFFSET) : (lanes_##K){0}; \
    } \
    INLINE void scatter_##K(u64 p, vu32 offset, lanes_##K x, mask m) \
    { \
        words rows = to_rows_##K(x); \
        if (likely(all(m))) { \
            SPREAD(at, offset) \
            EACH_LANE(l) put_quad(AT_OFFSET(l), get_quad((u64)&rows + PLACE_##K((u64)l))); \
        } else { \
            words spilled = rows; \
            EACH_ACTIVE(l, mask_bits(m)) put_quad(p + LANE(u32, offset), get_quad((u64)&spilled + PLACE_##K((u64)l))); \
        } \
    } \
    INLINE lanes_##K load_rows_##K(u64 p, s64 stride) { return IS_DENSE(stride) ? load_dense_##K(p, stride) : ROWS(K, AT_STRIDE); } \
    INLINE void store_rows_##K(u64 p, s64 stride, lanes_##K x) \
    { \
        words rows = to_rows_##K(x); \
        if (IS_DENSE(stride)) \
            store_dense_##K(p, stride, x); \
        else \
            EACH_LANE(l) put_quad(AT_STRIDE(l), get_quad((u64)&rows + PLACE_##K((u64)l))); \
    }
SIXTEEN(quads) SIXTEEN(duos)

/* fetch is a gather from a memory, which first looks for its lanes in a window if they may be near
   each other, or if that holds the whole memory. */
#if X86 == 512
#define FETCH_NEAR(K, V) \
    INLINE V fetch_##K(memory in, vu32 offset, mask m, int near) \
    { \
        window w = first_window(in, offset); \
        int whole = in.size <= w.reach; \
        if (near && !(__builtin_constant_p(whole) && whole)) \
            w = slide(w, in, m); \
        return (whole && sizeof(K) == 1) || ((whole || near) && shows(w, sizeof(K), m)) ? pick_##K(w) : gather_##K(in.start, offset, m); \
    }
#else
#define FETCH_NEAR(K, V) FETCH_FAR(K, V)
#endif
#define FETCH_FAR(K, V) INLINE V fetch_##K(memory in, vu32 offset, mask m, int near UNUSED) { return gather_##K(in.start, offset, m); }
FETCH_NEAR(u8, vu32) FETCH_NEAR(u16, vu32) FETCH_NEAR(u32, vu32) FETCH_NEAR(u64, vu64) FETCH_FAR(quads, words) FETCH_FAR(duos, duo)

/* Whether the active lanes' offsets step evenly from that of lane 0. */
INLINE int steps_evenly(vu32 offset, u32 stride, mask m) { return !any(m & vne_u32(offset, offset[0] + IOTA * stride)); }
