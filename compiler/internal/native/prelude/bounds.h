/* Bounds checks, and the slow, exact accesses that follow one that fails. */
typedef struct { u64 start, size; } memory;

/* A site is an access of count elements of size bytes, of which the kernel names those
   in the set used. Element k is reported as number + k * step, unless that is 0. It may reach the
   memories that reach lists, up to a -1. It is simple if it has one element and one memory. */
typedef struct {
    u64 used;
    u32 size, count, number, step, simple;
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
    if (number && !__atomic_load_n(slot, __ATOMIC_RELAXED))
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

/* A simple access that fails its check is outside. Saying so takes no call, which would cost the kernel registers. */
INLINE u64 nowhere(checker *c, u32 *slot, const site *s)
{
    report(slot, s->number);
    c->salvaged[0] = 0;
    return (u64)c->salvaged;
}

/* The address of an access of one work-item, or of one that a whole gang shares. */
#define CHECKED(slowly, slot, n, in, sure, offset, bytes) \
    ({ memory in_ = in; u64 at_ = offset; likely((sure) || inside(in_, at_, bytes)) ? in_.start + at_ : \
       sites[n].simple ? nowhere(&check, &launch->slot, &sites[n]) : slowly(&check, &sites[n], in_.start + at_); })
#define READABLE(...) CHECKED(salvage, bad_read, __VA_ARGS__)
#define WRITABLE(...) CHECKED(divert, bad_write, __VA_ARGS__)

/* A read in a loop compares its index with a count, of at most "most", which is computed outside the loop. */
INLINE u64 elements(memory in, u64 base, u64 scale, u64 bytes, u64 most)
{
    u64 count = min_u64((limit(in, bytes) - base + scale - 1) / scale, most) & -(u64)inside(in, base, bytes);
    __asm__("" : "+r"(count));
    return count;
}
/* hidden keeps the slow path's arithmetic out of the quick one. */
INLINE u64 hidden(u64 x)
{
    __asm__ volatile("" : "+r"(x));
    return x;
}
/* An index of the type T that passes is not negative, so it need not wait for its sign to be extended. */
#define INDEXED(quick, slowly, n, in, sure, base, T, extend, index, scale, bytes) \
    ({ T given_ = index; u64 base_ = base, index_ = (sure) ? extend(given_) : given_; \
       likely((sure) || index_ < elements(in, base_, scale, bytes, (T)-1 / 2)) ? \
       quick(in.start + base_ + index_ * scale) : slowly(READABLE(n, in, 0, base_ + extend((T)hidden(given_)) * scale, bytes)); })
#define ELEMENT(...) INDEXED(, , __VA_ARGS__)
#define GET_ELEMENT(T, ...) INDEXED(get_##T, *(const volatile loose_##T *), __VA_ARGS__) /* two loads, each with its own addressing */

/* The values of a loop's counter from first up to end. They are the same with and without a sign. */
typedef struct { u64 first, end; } span;
INLINE int holds(span s, u64 first, u64 end) { return likely(s.first <= first) && likely(end <= s.end) && likely(first <= end); }

/* A scan looks ahead if the counter follows on from the last span, as it does over a sparse matrix's rows. */
INLINE u64 worth_scanning(span last, u64 first, u64 end) { return last.first <= first && first <= last.end ? end + 1024 : end; }

/* scan_words returns an index, at most end, up to which the words from index first on are below count and not negative. */
INLINE u64 scan_words(memory in, u64 base, u64 first, u64 end, u64 count)
{
    typedef u32 block __attribute__((vector_size(32), may_alias, aligned(1)));
    enum { WORDS = sizeof(block) / 4 };
    u32 most = (u32)min_u64(count, INT32_MAX) - 1, sign = 0;
    u64 at = first, words = in.start + base;
    block signs = {0};
    end = min_u64(end, elements(in, base, 4, 4, INT32_MAX));
    if (first >= end)
        return end;
    for (; at + WORDS <= end; at += WORDS) {
        block some = *(const block *)(words + 4 * at);
        signs |= some | (most - some);
    }
    for (; at < end; at++)
        sign |= get_u32(words + 4 * at) | (most - get_u32(words + 4 * at));
    for (int i = 0; i < WORDS; i++)
        sign |= signs[i];
    return sign >> 31 ? 0 : end;
}

INLINE u64 round_up(u64 bytes) { return (bytes + 127) & ~(u64)127; }
