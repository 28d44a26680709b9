/* Atomics. One thread runs a whole work-group, so those on local memory, like those on its tally, need no lock. */
#define ORDER __ATOMIC_SEQ_CST
#define COMBINE(U, name, result) INLINE U combine_##name##_##U(U old UNUSED, U x) { return result; }
#define FETCH(U, name, result) \
    COMBINE(U, name, result) \
    INLINE U atomic_##name##_##U(int own, u64 p, U x) \
    { \
        if (!own) \
            return __atomic_fetch_##name((U *)p, x, ORDER); \
        U old = get_##U(p); \
        put_##U(p, result); \
        return old; \
    }
#define REPLACE(U, name, result) \
    COMBINE(U, name, result) \
    INLINE U atomic_##name##_##U(int own, u64 p, U x) \
    { \
        U old = atomic_load_##U(own, p); \
        if (own) \
            put_##U(p, result); \
        while (!own && result != old && !__atomic_compare_exchange_n((U *)p, &old, result, 1, ORDER, ORDER)) {} \
        return old; \
    }
#define ATOMICS(U, S) \
    INLINE U atomic_load_##U(int own, u64 p) { return own ? get_##U(p) : __atomic_load_n((U *)p, ORDER); } \
    FETCH(U, add, old + x) FETCH(U, and, old & x) FETCH(U, or, old | x) FETCH(U, xor, old ^ x) \
    REPLACE(U, exchange, x) REPLACE(U, min, min_##U(old, x)) REPLACE(U, max, max_##U(old, x)) \
    REPLACE(U, min_signed, min_##S(old, x)) REPLACE(U, max_signed, max_##S(old, x)) \
    INLINE U atomic_compare_exchange_##U(int own, u64 p, U expected, U x) \
    { \
        if (!own) \
            return __atomic_compare_exchange_n((U *)p, &expected, x, 0, ORDER, ORDER), expected; \
        U old = get_##U(p); \
        put_##U(p, old == expected ? x : old); \
        return old; \
    }
ATOMICS(u32, s32)
ATOMICS(u64, s64)
