/* Checked accesses of a vector of work-items. K is what a lane moves: u8, u16, u32, u64, quads, duos, u24 in
   some stores, or own, a word of local or private memory. "in" is the memory, and "sure" says that the launch has
   proved the access inside it. Offsets that fail a quick test go lane by lane, from "exact". */
typedef vu32 lanes_u8, lanes_u16, lanes_u24, lanes_u32, lanes_own;
typedef vu64 lanes_u64;
enum { BYTES_u8 = 1, BYTES_u16 = 2, BYTES_u24 = 3, BYTES_u32 = 4, BYTES_own = 4, BYTES_u64 = 8, BYTES_quads = 16, BYTES_duos = 16 };

/* These two also serve buffers too large for offsets of 32 bits, so lanes that are inside are quick. */
INLINE int wholly_inside(const checker *c, const site *s, u64 p)
{
    return s->reach[0] >= 0 && inside(c->memories[s->reach[0]], p - c->memories[s->reach[0]].start, s->size * s->count);
}

INLINE void move(void *to, const void *from, u32 bytes)
{
    bytes == 4 ? __builtin_memcpy(to, from, 4) : __builtin_memcpy(to, from, bytes);
}

COLD void read_lanes(checker *c, const site *s, const vu64 *p, u32 bits, words *to)
{
    *to = (words){0};
    EACH_ACTIVE(l, bits) {
        u32 row[4] = {0};
        u64 at = ((const loose_u64 *)p)[l];
        move(row, (const void *)(wholly_inside(c, s, at) ? at : salvage(c, s, at)), s->size * s->count);
        for (int k = 0; k < 4; k++)
            to->w[k][l] = row[k];
    }
}

COLD void write_lanes(checker *c, const site *s, const vu64 *p, u32 bits, const words *from)
{
    EACH_ACTIVE(l, bits) {
        u32 row[4] = {from->w[0][l], from->w[1][l], from->w[2][l], from->w[3][l]};
        u64 at = ((const loose_u64 *)p)[l];
        if (wholly_inside(c, s, at)) {
            move((void *)at, row, s->size * s->count);
            continue;
        }
        for (u32 k = 0; k < s->count; k++)
            if (reaches(c, &c->launch->bad_write, s, at + k * s->size, k))
                move((char *)at + k * s->size, (const char *)row + k * s->size, s->size);
    }
}

#define AS_WORD(K) \
    INLINE vu32 from_words_##K(const words *x) { return x->w[0]; } \
    INLINE void to_words_##K(words *to, vu32 x) { to->w[0] = x; }
AS_WORD(u8) AS_WORD(u16) AS_WORD(u24) AS_WORD(u32) AS_WORD(own)
INLINE vu64 from_words_u64(const words *x) { return vpack_u32(x->w[0], x->w[1]); }
INLINE void to_words_u64(words *to, vu64 x) { to->w[0] = vu32_from_u64(x), to->w[1] = vhigh_u64(x); }
INLINE words from_words_quads(const words *x) { return *x; }
INLINE void to_words_quads(words *to, words x) { *to = x; }
INLINE duo from_words_duos(const words *x) { return (duo){{vpack_u32(x->w[0], x->w[1]), vpack_u32(x->w[2], x->w[3])}}; }
INLINE void to_words_duos(words *to, duo x) { *to = (words){{vu32_from_u64(x.w[0]), vhigh_u64(x.w[0]), vu32_from_u64(x.w[1]), vhigh_u64(x.w[1])}}; }

/* The slow path's operands, which a kernel declares once. */
typedef struct { vu64 address; words data; } detour;
#define READ_LANES(K, n, m, exact) \
    (slow.address = exact, read_lanes(&check, &sites[n], &slow.address, mask_bits(m), &slow.data), from_words_##K(&slow.data))
#define WRITE_LANES(K, n, m, exact, x) \
    (slow.address = exact, to_words_##K(&slow.data, x), write_lanes(&check, &sites[n], &slow.address, mask_bits(m), &slow.data))

INLINE vu64 vscale(vu64 sum, vu64 index, u64 scale) { return vadd_u64(sum, vmul_u64(index, vsplat_u64(scale))); }

/* Accesses whose lanes lie stride bytes apart. read is for lanes that are all inside, active or not. One thread
   owns local and private memory, and there is room around both, so it may write back what it has read. */
#define EVENLY(K) \
    INLINE lanes_##K read_##K(u64 p, s64 stride) { return stride == BYTES_##K ? load_##K(p, vsplat_bool(1)) : load_strided_##K(p, stride); } \
    INLINE void write_##K(u64 p, s64 stride, lanes_##K x, mask m) \
    { \
        u32 lowest = stride > 0 ? first_lane(m) : last_lane(m); \
        if (stride == BYTES_##K) \
            store_##K(p, x, m); \
        else if (likely(all(m))) \
            store_strided_##K(p, stride, x); \
        else \
            scatter_##K(AT_STRIDE(lowest), (IOTA - lowest) * (u32)stride, x, m); \
    }
EVENLY(u8) EVENLY(u16) EVENLY(u32) EVENLY(u64)
#define write_u24(p, stride, x, m) store_u24(p, x, m)
INLINE vu32 read_own(u64 p, s64 stride UNUSED) { return get_vu32(p); }
INLINE void write_own(u64 p, s64 stride UNUSED, vu32 x, mask m) { put_vu32(p, surely_all(m) ? x : vselect_u32(m, x, get_vu32(p))); }

#define SOME_ROWS(K) \
    static UNUSED __attribute__((noinline)) void write_some_##K(u64 p, s64 stride, u32 bits, const words *rows) \
    { \
        EACH_ACTIVE(l, bits) put_quad(AT_STRIDE(l), get_quad((u64)rows + PLACE_##K(l))); \
    }
SOME_ROWS(quads) SOME_ROWS(duos)
#define WRITE_ROWS(K, p, stride, x, m) \
    (likely(all(m)) ? store_rows_##K(p, stride, x) : (slow.data = to_rows_##K(x), write_some_##K(p, stride, mask_bits(m), &slow.data)))
#define read_quads load_rows_quads
#define read_duos load_rows_duos
#define write_quads(...) WRITE_ROWS(quads, __VA_ARGS__)
#define write_duos(...) WRITE_ROWS(duos, __VA_ARGS__)

INLINE int spans(memory in, u64 offset, s64 stride, u64 bytes)
{
    s64 last = (LANES - 1) * stride;
    return inside(in, offset + (u64)(last < 0 ? last : 0), (u64)(last < 0 ? -last : last) + bytes);
}
INLINE int active_inside(memory in, u64 offset, u32 bits)
{
    return bits && inside(in, offset + 4 * (u64)__builtin_ctz(bits), 4) && inside(in, offset + 4 * (u64)(31 - __builtin_clz(bits)), 4);
}
#define SPANS(K, in, offset, stride, m) (likely(spans(in, offset, stride, BYTES_##K)) || (OWN_##K && active_inside(in, offset, mask_bits(m))))
enum { OWN_u8, OWN_u16 = 0, OWN_u24 = 0, OWN_u32 = 0, OWN_u64 = 0, OWN_quads = 0, OWN_duos = 0, OWN_own };

/* Where an instruction loads under a mask, a proved read needs no test that its idle lanes are inside too. */
#define UNDER_MASK(K, stride) (MASKABLE_##K && (stride) == BYTES_##K)
enum { MASKABLE_u8 = X86 == 512, MASKABLE_u16 = X86 == 512, MASKABLE_u32 = X86 != 0, MASKABLE_u64 = 0, MASKABLE_quads = 0, MASKABLE_duos = 0, MASKABLE_own = 0 };
#define load_own load_u32
#define load_quads(p, m) load_rows_quads(p, 16) /* never run */
#define load_duos(p, m) load_rows_duos(p, 16)

/* Whether a word that steps from lane to lane stays clear of wrapping, so that its extension steps too. */
INLINE int steady_u32(u32 w, s64 stride) { return stride > 0 ? w <= UINT32_MAX - stride * GANG : w >= -stride * (GANG - 1); }
INLINE int steady_s32(u32 w, s64 stride) { return steady_u32(w ^ 1u << 31, stride); }
/* The offsets of a proved access are small, so 32 bits of them are right even if a word wraps. */
#define UNWRAPPED(sure, offset, nudge) ((sure) ? u64_from_s32((u32)(offset) - (u32)(nudge)) + (u64)(nudge) : (offset))

/* These ask for what a later gang will reach where register u reaches p. Vectors that share a line ask once. */
INLINE void prefetch_lines(u64 p, int u, u32 bytes)
{
    if ((u32)u * bytes % 64 < bytes) {
        UNROLLED for (u32 at = 0; at < bytes; at += 64) __builtin_prefetch((const void *)(p + at));
    }
}
INLINE void prefetch_stream(u64 p, int u, s64 stride, u32 bytes UNUSED)
{
    u64 distance = max_u64(2048, GANG * ABSOLUTE(stride));
    prefetch_lines(stride > 0 ? p + distance : p - distance, u, LANES * ABSOLUTE(stride));
}
INLINE void prefetch_leap(u64 p, int u, s64 stride, u32 bytes UNUSED) { prefetch_lines(p + max_u64(128, GANG * (u64)stride), u, LANES * (u32)stride); }
/* While the lanes walk their rows side by side, the next gang's rows are asked for in the order of memory. */
INLINE void prefetch_rows(u64 p, int u UNUSED, s64 stride, u32 bytes)
{
    prefetch_lines(p + p % (u64)stride * (LANES - 1) + GANG * (u64)stride, 0, LANES * bytes);
}

#define EVEN_ACCESS(in, first, stride, ...) ({ memory in_ = in; u64 at_ = (first) + (u64)(u * LANES * (s64)(stride)); __VA_ARGS__; })
#define READ(K, n, in, sure, first, steady, stride, m, exact) \
    EVEN_ACCESS(in, first, stride, (sure) && UNDER_MASK(K, stride) ? load_##K(in_.start + at_, m) : \
     likely(((sure) && surely_all(m)) || (((sure) || (steady)) && SPANS(K, in_, at_, stride, m))) ? read_##K(in_.start + at_, stride) : READ_LANES(K, n, m, exact))
#define PREFETCH(how, K, in, sure, first, steady, stride) EVEN_ACCESS(in, first, stride, how(in_.start + at_, u, stride, BYTES_##K))
#define WRITE(K, n, in, sure, first, steady, stride, m, exact, x) \
    EVEN_ACCESS(in, first, stride, likely((sure) || ((steady) && SPANS(K, in_, at_, stride, m))) ? write_##K(in_.start + at_, stride, x, m) : WRITE_LANES(K, n, m, exact, x))

/* Accesses at base plus any offsets, in 32 bits. "small" has the lanes in which those are the
   true ones. Unless guess is zero, they are tested for that stride. */
INLINE u32 offset_limit(memory in, u64 base, u64 bytes)
{
    return (u32)limit(in, bytes) & -(u32)((in.size < 0x7ff00000) & (base + (1u << 30) < 3u << 30));
}
INLINE mask small_s32(vu32 w, u32 most) { return vlt_u32(w + most, vsplat_u32(3 * most)); }
INLINE mask small_u32(vu32 w, u32 most) { return vlt_u32(w, vsplat_u32(2 * most)); }
INLINE mask small_u64(vu64 offset) { return veq_u32(vhigh_u64(offset), vsplat_u32(0)); }
#define first_active(address, m) lane_u64(address, first_lane(m))

#define UNEVEN_ACCESS(K, in, sure, base, offsets, small, guess, m, fits, even, uneven, slowly) \
    ({ memory in_ = in; u64 base_ = base; vu32 at_ = (u32)base_ + (offsets); \
       !likely((sure) || !any((m) & vnot_bool((small) & vlt_u32(at_, vsplat_u32(offset_limit(in_, base_, BYTES_##K)))))) ? slowly : \
       (guess) && steps_evenly(at_, (u32)(guess), m) && (fits) ? even : uneven; })
#define GATHER_FROM(...) UNEVEN_READ(0, __VA_ARGS__)
#define GATHER_NEAR(...) UNEVEN_READ(1, __VA_ARGS__)
#define UNEVEN_READ(near, K, n, in, sure, base, offsets, small, guess, m, exact) \
    UNEVEN_ACCESS(K, in, sure, base, offsets, small, guess, m, \
        UNDER_MASK(K, guess) || surely_all(m) || spans(in_, u64_from_s32(at_[0]), guess, BYTES_##K), \
        UNDER_MASK(K, guess) ? load_##K(in_.start + u64_from_s32(at_[0]), m) : read_##K(in_.start + u64_from_s32(at_[0]), guess), \
        fetch_##K(in_, at_, m, near), READ_LANES(K, n, m, exact))
#define SCATTER_TO(K, n, in, sure, base, offsets, small, guess, m, exact, x) \
    UNEVEN_ACCESS(K, in, sure, base, offsets, small, guess, m, 1, write_##K(in_.start + u64_from_s32(at_[0]), guess, x, m), \
        scatter_##K(in_.start, at_, x, m), WRITE_LANES(K, n, m, exact, x))
