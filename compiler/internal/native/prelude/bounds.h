/* Bounds checks, and the slow, exact accesses that follow one that fails. */
typedef struct { u64 start, size; } memory;

/* A site is an access of count elements of size bytes, of which the kernel names those
   in the set used. Element k is reported as number + k * step. It may reach the
   memories that reach lists, up to a -1. */
typedef struct {
    u64 used;
    u32 size, count, number, step;
    const int *reach;
} site;

typedef struct {
    launch *launch;
    const memory *memories;
    u64 salvaged[8];
} checker;

/* The limit has no branch, so that it leaves loops whole. */
INLINE u64 limit(memory in, u64 bytes) { return (in.size - bytes + 1) & ~shr_s64(in.size - bytes + 1, 63); }
INLINE int inside(memory in, u64 offset, u64 bytes) { return offset < limit(in, bytes); }
INLINE memory either(u64 p, memory a, memory b) { return p - a.start < a.size ? a : b; }

static UNUSED int disjoint(const memory *all, int count)
{
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            if (all[i].start < all[j].start + all[j].size && all[j].start < all[i].start + all[i].size)
                return 0;
    return 1;
}

INLINE void report(u32 *slot, u32 number)
{
    if (!__atomic_load_n(slot, __ATOMIC_RELAXED))
        __atomic_store_n(slot, number, __ATOMIC_RELAXED);
}

COLD int reaches(const checker *c, u32 *slot, const site *s, u64 p, u32 k)
{
    for (const int *i = s->reach; *i >= 0; i++)
        if (inside(c->memories[*i], p - c->memories[*i].start, s->size))
            return 1;
    report(slot, s->number + k * s->step);
    return 0;
}

/* salvage returns the address of a copy that has zeros for what is outside. */
COLD u64 salvage(checker *c, const site *s, u64 p)
{
    __builtin_memset(c->salvaged, 0, sizeof c->salvaged);
    for (u32 k = 0; k < s->count; k++)
        if (s->used >> k & 1 && reaches(c, &c->launch->bad_read, s, p + k * s->size, k))
            __builtin_memcpy((char *)c->salvaged + k * s->size, (const char *)(p + k * s->size), s->size);
    return (u64)c->salvaged;
}

/* divert returns p, or somewhere harmless if the one element there is outside. */
COLD u64 divert(checker *c, const site *s, u64 p)
{
    c->salvaged[0] = 0;
    return reaches(c, &c->launch->bad_write, s, p, 0) ? p : (u64)c->salvaged;
}

/* The address of an access of one work-item, or of one that a whole gang shares. */
#define CHECKED(slowly, n, in, sure, offset, bytes) \
    ({ memory in_ = in; u64 at_ = offset; likely((sure) || inside(in_, at_, bytes)) ? in_.start + at_ : slowly(&check, &sites[n], in_.start + at_); })
#define READABLE(...) CHECKED(salvage, __VA_ARGS__)
#define WRITABLE(...) CHECKED(divert, __VA_ARGS__)

/* A read in a loop compares its index with a count, which is computed outside the loop. */
INLINE u64 elements(memory in, u64 base, u64 scale, u64 bytes)
{
    u64 count = (limit(in, bytes) - base + scale - 1) / scale & -(u64)inside(in, base, bytes);
    __asm__("" : "+r"(count));
    return count;
}
/* hidden keeps the slow path's arithmetic out of the quick one. */
INLINE u64 hidden(u64 x)
{
    __asm__ volatile("" : "+r"(x));
    return x;
}
#define INDEXED(quick, slowly, n, in, sure, base, index, scale, bytes) \
    ({ u64 base_ = base, index_ = index; likely((sure) || index_ < elements(in, base_, scale, bytes)) ? \
       quick(in.start + base_ + index_ * scale) : slowly(READABLE(n, in, 0, base_ + hidden(index_) * scale, bytes)); })
#define ELEMENT(...) INDEXED(, , __VA_ARGS__)
#define GET_ELEMENT(T, ...) INDEXED(get_##T, *(const volatile loose_##T *), __VA_ARGS__) /* two loads, each with its own addressing */

/* The words of a buffer from the offset start up to end are not negative, and are below bound. It is UINT64_MAX if none is known. */
typedef struct { u64 start, end, bound; } scan;

/* rescan tries count as a bound. It looks ahead if the words follow on from the last scan's, as a sparse matrix's rows do. */
static UNUSED __attribute__((noinline)) void rescan(scan *s, memory in, u64 start, u64 end, u64 count)
{
    typedef u32 block __attribute__((vector_size(32), may_alias, aligned(1)));
    enum { AHEAD = 4096 };
    u64 wanted = min_u64(start - s->start <= s->end - s->start ? end + AHEAD : end, in.size), at = start;
    u32 most = (u32)min_u64(count, INT32_MAX) - 1, sign = 0;
    block signs = {0};
    for (; at + sizeof signs <= wanted; at += sizeof signs) {
        block words = *(const block *)(in.start + at);
        signs |= words | (most - words);
    }
    for (; at < end; at += 4)
        sign |= get_u32(in.start + at) | (most - get_u32(in.start + at));
    for (int i = 0; i < 8; i++)
        sign |= signs[i];
    *s = (scan){start, at, sign >> 31 || start % 4 ? UINT64_MAX : count};
}

/* Whether the words from index first up to end, which the kernel does not write, are all below count. */
INLINE int words_below(scan *s, memory in, u64 base, u64 first, u64 end, u64 count)
{
    u64 from = base + 4 * first, to = base + 4 * end;
    if (!likely(from >= s->start && to <= s->end && from <= to)) {
        if (from > to || to > in.size)
            return 0;
        rescan(s, in, from, to, count);
    }
    return s->bound <= count && base % 4 == 0;
}

INLINE u64 round_up(u64 bytes) { return (bytes + 127) & ~(u64)127; }
