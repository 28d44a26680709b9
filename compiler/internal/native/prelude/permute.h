/* Accesses whose lanes lie close together. AVX-512 moves whole vectors, and permutes them,
   in a fraction of the time of a gather, a scatter or a move for each lane. */
#define BYTES(p, n) (*(char (*)[n])(p))
#define ABSOLUTE(stride) (u32)((stride) < 0 ? -(stride) : (stride))
#if X86 == 512
typedef u16 halves VECTOR;
#define HALF_IOTA ((halves){LIST(SAME), LIST_4(SAME, 16), LIST_4(SAME, 20), LIST_4(SAME, 24), LIST_4(SAME, 28)})

/* load_before loads the vector at p + at, with zeros from p + end on, where it touches nothing. */
INLINE vu32 load_before(u64 p, u64 at, u64 end)
{
    vu32 r;
    u64 wanted = end >= at + 64 ? UINT64_MAX : end > at ? ((u64)1 << (end - at)) - 1 : 0;
    if (__builtin_constant_p(wanted) && wanted == UINT64_MAX)
        __builtin_memcpy(&r, (const void *)(p + at), 64);
    else
        __asm__("vmovdqu8 %1, %0%{%2%}%{z%}" : "=v"(r) : "m"(BYTES(p + at, 64)), "Yk"(wanted));
    return r;
}

/* permute_pair gives each lane the word of a followed by b that its index numbers. */
INLINE vu32 permute_pair(vu32 a, vu32 b, vu32 index)
{
    __asm__("vpermi2d %2, %1, %0" : "+v"(index) : "v"(a), "v"(b));
    return index;
}

/* Strides. Lanes of size bytes lie stride bytes apart, and are moved by halves of words. */
#define IS_SHORT(stride) ((stride) % 2 == 0 && (stride) >= -32 && (stride) <= 32)
#define EACH_VECTOR(at, end) UNROLLED for (u32 at = 0; at < (end); at += 64)
#define LOWEST(p, stride) ((stride) < 0 ? (p) + (u64)((LANES - 1) * (stride)) : (p))
#define HALVES_BELOW(x, limit) ({ u32 k_; __asm__("vpcmpuw $1, %2, %1, %0" : "=k"(k_) : "v"(x), "v"((u16)(limit) + (halves){0})); k_; })

/* load_short leaves what follows a lane's bytes in the rest of its word. */
INLINE vu32 load_short(u64 p, s64 stride, u32 size)
{
    const u32 end = (LANES - 1) * ABSOLUTE(stride) + size;
    const vu32 offset = (stride < 0 ? LANES - 1 - IOTA : IOTA) * ABSOLUTE(stride);
    vu32 r = {0};
    p = LOWEST(p, stride);
    if (stride % 4 == 0) {
        UNROLLED for (u32 at = 0; at < end; at += 128) {
            vu32 low = load_before(p, at, end), some = permute_pair(low, at + 64 < end ? load_before(p, at + 64, end) : low, offset / 4);
            u32 before = (at + ABSOLUTE(stride) - 1) / ABSOLUTE(stride); /* the lanes that lie before at */
            r = at == 0 ? some : vselect_u32((mask)(stride < 0 ? ALL_BITS >> before : ALL_BITS << before), some, r);
        }
        return r;
    }
    const halves index = (halves)(offset / 2 * 0x10001 + 0x10000);
    EACH_VECTOR(at, end)
        __asm__("vpermw %2, %1, %0%{%3%}" : "+v"(r) : "v"(index), "v"(load_before(p, at, end)), "Yk"(HALVES_BELOW(index - (u16)(at / 2), 32)));
    return r;
}

/* store_short takes lanes of 8 bytes from low and high, and others from low. It is for lanes that do not overlap. */
INLINE void store_short(u64 p, s64 stride, u32 size, vu32 low, vu32 high)
{
    const u16 period = (u16)(ABSOLUTE(stride) / 2), width = size == 8 ? 4 : 2;
    const u32 end = (LANES - 1) * ABSOLUTE(stride) + size;
    EACH_VECTOR(at, end) {
        const halves place = HALF_IOTA + (u16)(at / 2), rank = place / period, part = place % period;
        halves x = (stride < 0 ? LANES - 1 - rank : rank) * width + part;
        if (size == 8)
            __asm__("vpermi2w %2, %1, %0" : "+v"(x) : "v"(low), "v"(high));
        else
            x = ASM2(halves, "vpermw", x, low);
        __asm__("vmovdqu16 %1, %0%{%2%}" : "+m"(BYTES(LOWEST(p, stride) + at, 64)) : "v"(x), "Yk"(HALVES_BELOW(part | (rank & LANES), size / 2)));
    }
}

/* A window is the part of a memory in which a gather may find its lanes. It reaches over 128 bytes, or over
   256 in a table that is known to be no larger. The memory has only the first size of them. */
typedef struct { u64 start; u32 reach, size; vu32 offset; } window;

INLINE window first_window(memory in, vu32 offset)
{
    u32 reach = __builtin_constant_p(in.size) && in.size > 128 && in.size <= 256 ? 256 : 128;
    return (window){in.start, reach, (u32)min_u64(in.size, reach), offset};
}

/* slide moves the first window to the lower of the outer active lanes, or as far as the memory allows. */
INLINE window slide(window w, memory in, mask m)
{
    vu32 first = ASM2(vu32, "vpermd", vsplat_u32(surely_all(m) ? 0 : first_lane(m)), w.offset);
    vu32 last = ASM2(vu32, "vpermd", vsplat_u32(surely_all(m) ? LANES - 1 : last_lane(m)), w.offset);
    vu32 origin = vmin_u32(vmin_u32(first, last), vsplat_u32((u32)in.size - w.size));
    return (window){w.start + origin[0], w.reach, w.size, w.offset - origin};
}

/* shows reports whether every active lane's bytes are in the window, at a multiple of their size or of a word. */
INLINE int shows(window w, u32 bytes, mask m)
{
    const u32 shift = bytes >= 4 ? 2 : bytes / 2;
    return !any(m & vlt_u32(vsplat_u32((w.reach - bytes) >> shift), shift ? vrotate_u32(w.offset, 32 - shift) : w.offset));
}

INLINE vu32 word_at(window w, vu32 index)
{
    vu32 low = permute_pair(load_before(w.start, 0, w.size), load_before(w.start, 64, w.size), index);
    if (w.reach == 128)
        return low;
    vu32 high = permute_pair(load_before(w.start, 128, w.size), load_before(w.start, 192, w.size), index);
    return vselect_u32(vlt_u32(index, vsplat_u32(32)), low, high);
}
INLINE vu32 pick_u32(window w) { return word_at(w, w.offset >> 2); }
INLINE vu32 pick_u16(window w) { return pick_u32(w) >> (w.offset << 3 & 16) & 0xffff; }
INLINE vu32 pick_u8(window w) { return pick_u32(w) >> (w.offset << 3 & 24) & 0xff; }
INLINE vu64 pick_u64(window w)
{
    vu64 index = vpack_u32(w.offset >> 2, (w.offset >> 2) + 1);
    return (vu64){(hu64)word_at(w, (vu32)index.lo), (hu64)word_at(w, (vu32)index.hi)};
}

/* store_rising stores words whose offsets rise from lane to lane, within 128 bytes, and reports whether they do. */
INLINE int store_rising(u64 p, vu32 offset, vu32 x, mask m)
{
#define NEXT(l) ((l) + ((l) < LANES - 1))
#define ACROSS_8(l) ((l) ^ 8)
#define ACROSS_4(l) ((l) ^ 4)
#define ACROSS_2(l) ((l) ^ 2)
#define ACROSS_1(l) ((l) ^ 1)
    vu32 index = vrotate_u32(offset - offset[0], 30), above = vmin_u32(SHUFFLE(index, index, NEXT) + (IOTA + 1) / LANES, vsplat_u32(32));
    if (!all(vlt_u32(index, above)))
        return 0;
    vu32 places = vselect_u32(m, vsplat_u32(1) << index, vsplat_u32(0));
    places |= SHUFFLE(places, places, ACROSS_8);
    places |= SHUFFLE(places, places, ACROSS_4);
    places |= SHUFFLE(places, places, ACROSS_2);
    places |= SHUFFLE(places, places, ACROSS_1);
    UNROLLED for (u32 half = 0; half < 2; half++) {
        mask from = half ? m & vle_u32(vsplat_u32(LANES), index) : m, to = (mask)(places[0] >> half * LANES);
        vu32 spread;
        __asm__("vpcompressd %2, %1%{%3%}%{z%}; vpexpandd %1, %1%{%4%}%{z%}; vmovdqu32 %1, %0%{%4%}"
            : "+m"(BYTES(p + u64_from_s32(offset[0]) + 64 * half, 64)), "=&v"(spread) : "v"(x), "Yk"(from), "Yk"(to));
    }
    return 1;
}
#else
#define IS_SHORT(stride) 0
#define load_short(p, stride, size) vsplat_u32(0)
#define store_short(p, stride, size, low, high) (void)0
#endif
