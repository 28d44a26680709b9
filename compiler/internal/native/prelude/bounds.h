/* Bounds checks, and the slow, exact accesses that follow one that fails. */
typedef struct { u64 start, size; } memory;

/* A site is an access: the memories that it may reach, and its place in the source.
   It moves count elements of size bytes; element k is reported as number + k * step. */
typedef struct {
    const memory *memories;
    u32 choices, size, count, number, step;
} site;

INLINE int inside(memory in, u64 offset, u64 bytes) { return offset < (in.size >= bytes ? in.size - bytes + 1 : 0); }
INLINE memory either(u64 p, memory a, memory b) { return p - a.start < a.size ? a : b; }

/* The offsets, computed in 32 bits, that are inside lie below this. */
INLINE u32 offset_limit(memory in, u64 uniform, u64 bytes)
{
    return in.size >= bytes && in.size < 0x7ff00000 && uniform + (1u << 30) < 3u << 30 ? (u32)(in.size - bytes + 1) : 0;
}

INLINE void report(u32 *slot, u32 number)
{
    if (!__atomic_load_n(slot, __ATOMIC_RELAXED))
        __atomic_store_n(slot, number, __ATOMIC_RELAXED);
}

COLD int reaches(u32 *slot, const site *s, u64 p, u32 k)
{
    for (u32 i = 0; i < s->choices; i++)
        if (inside(s->memories[i], p - s->memories[i].start, s->size))
            return 1;
    report(slot, s->number + k * s->step);
    return 0;
}

/* read_slowly copies the elements in the set used to to, and returns to. */
COLD u64 read_slowly(launch *l, const site *s, u64 used, u64 p, void *to)
{
    __builtin_memset(to, 0, s->size * s->count);
    for (u32 k = 0; k < s->count; k++)
        if (used >> k & 1 && reaches(&l->bad_read, s, p + k * s->size, k))
            __builtin_memcpy((char *)to + k * s->size, (const char *)p + k * s->size, s->size);
    return (u64)to;
}

COLD void write_slowly(launch *l, const site *s, u64 p, const void *from)
{
    for (u32 k = 0; k < s->count; k++)
        if (reaches(&l->bad_write, s, p + k * s->size, k))
            __builtin_memcpy((char *)p + k * s->size, (const char *)from + k * s->size, s->size);
}

#ifdef LANES
COLD void read_lanes(launch *l, const site *s, u64 used, const vu64 *p, u32 bits, words *to)
{
    *to = (words){0};
    EACH_ACTIVE(lane, bits) {
        u32 row[4] = {0};
        read_slowly(l, s, used, lane_u64(*p, lane), row);
        for (int k = 0; k < 4; k++)
            to->w[k][lane] = row[k];
    }
}

COLD void write_lanes(launch *l, const site *s, const vu64 *p, u32 bits, const words *from)
{
    EACH_ACTIVE(lane, bits) {
        u32 row[4] = {from->w[0][lane], from->w[1][lane], from->w[2][lane], from->w[3][lane]};
        write_slowly(l, s, lane_u64(*p, lane), row);
    }
}

INLINE vu64 words_u64(words x) { return vpack_u32(x.w[0], x.w[1]); }
INLINE words u64_words(vu64 x) { return (words){{vu32_from_u64(x), vhigh_u64(x)}}; }
#endif
