/* A gang is the work-items that run at once: REGISTERS vectors of them, to hide latency.
   A value that varies is an array of that many vectors, and EACH repeats a statement for each, u. */
#if WIDEST ? WIDEST < 4 * LANES : GROUPED
#define FITTING (WIDEST >= 2 * LANES ? 2 : 1)
#else
#define FITTING 4
#endif
#if X86 == 512 || defined(__aarch64__)
#define WANTED WANTED_OF_32
#else
#define WANTED WANTED_OF_16
#endif

#define COPY(n, ...) { enum { u = n }; __VA_ARGS__; }
#if WANTED >= 4 && FITTING >= 4
#define REGISTERS 4
#define EACH(...) COPY(0, __VA_ARGS__) COPY(1, __VA_ARGS__) COPY(2, __VA_ARGS__) COPY(3, __VA_ARGS__)
#define ANY(m) any(m[0] | m[1] | m[2] | m[3])
#elif WANTED >= 2 && FITTING >= 2
#define REGISTERS 2
#define EACH(...) COPY(0, __VA_ARGS__) COPY(1, __VA_ARGS__)
#define ANY(m) any(m[0] | m[1])
#else
#define REGISTERS 1
#define EACH(...) COPY(0, __VA_ARGS__)
#define ANY(m) any(m[0])
#endif
#define GANG (REGISTERS * LANES)
#define LET(T, name, ...) T name[REGISTERS] UNUSED; EACH(name[u] = __VA_ARGS__)
#define WHOLE_GANGS (WIDEST != 0 && WIDEST % GANG == 0)

/* The lanes of register u that n more work-items fill. */
INLINE mask lanes_left(u64 n, int u) { return likely(n >= GANG) ? vsplat_bool(1) : first_lanes((s64)n - u * LANES); }

/* The work-items in whole gangs among one and the further ones after it, of which only so many are left. */
INLINE u64 whole_gangs(u64 further, u64 left) { return min_u64(further + 1, left) / GANG * GANG; }
