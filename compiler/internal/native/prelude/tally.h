/* Tallies, as internal/abi describes them. TALLIES(F) is F(parameter, operation, type, identity) for each
   tallied buffer, and BUFFERS(F) is F(parameter) for every buffer that the kernel names. */
enum { TALLY_BLOCK = 256 }; /* the bytes that are cleared or settled at once */

INLINE u64 tally_blocks(const launch *launch, int param) { return (launch->args[param].size + TALLY_BLOCK - 1) / TALLY_BLOCK; }

/* tally_offset returns the bytes that the copies of the parameters before param take. */
INLINE u64 tally_offset(const launch *launch, int param)
{
#define ROOM(n, ...) + (n < param ? (tally_blocks(launch, n) + 1) * TALLY_BLOCK : 0)
    return 0 TALLIES(ROOM);
}

/* A copy is aligned like its buffer, since a kernel may look at a pointer's low bits. */
INLINE u64 tallied_start(const launch *launch, u64 tally, int param)
{
    return tally ? tally + tally_offset(launch, param) + launch->args[param].start % 128 : launch->args[param].start;
}
INLINE u64 tallied_pointer(const launch *launch, u64 tally, int param)
{
    return launch->args[param].pointer - launch->args[param].start + tallied_start(launch, tally, param);
}

/* all_or_none keeps the C compiler from making a branch of a condition again. */
INLINE u64 all_or_none(int holds)
{
    u64 bits = -(u64)holds;
    __asm__("" : "+r"(bits));
    return bits;
}

EXPORT u64 hpart_tally_size(const launch *launch)
{
#define MEMORY_OF(n) {launch->args[n].start, launch->args[n].size},
#define SUITS(n, name, U, identity) && launch->args[n].size >= sizeof(U) && (launch->args[n].start | launch->args[n].pointer) % sizeof(U) == 0
    const memory buffers[] = {BUFFERS(MEMORY_OF)};
    return disjoint(buffers, sizeof buffers / sizeof *buffers) TALLIES(SUITS) ? tally_offset(launch, INT32_MAX) : 0;
}

#define EACH_IN_BLOCK(U) for (u64 at = 0; at < TALLY_BLOCK; at += sizeof(U))

EXPORT void hpart_tally_clear(const launch *launch, u64 tally)
{
#define CLEAR(n, name, U, identity) \
    for (u64 block = tallied_start(launch, tally, n), left = tally_blocks(launch, n); left > 0; left--, block += TALLY_BLOCK) \
        EACH_IN_BLOCK(U) put_##U(block + at, identity);
    TALLIES(CLEAR)
}

/* No access reaches beyond a buffer's size, so the rest of its last block still holds the identity. */
EXPORT void hpart_tally_settle(const launch *launch, const u64 *tallies, u64 count, u64 part, u64 parts)
{
#define SETTLE(n, name, U, identity) \
    for (u64 block = tally_blocks(launch, n) * part / parts, end = tally_blocks(launch, n) * (part + 1) / parts; block < end; block++) { \
        U totals[TALLY_BLOCK / sizeof(U)]; \
        EACH_IN_BLOCK(U) totals[at / sizeof(U)] = identity; \
        for (u64 t = 0; t < count; t++) { \
            const U *copy = (const U *)(tallied_start(launch, tallies[t], n) + block * TALLY_BLOCK); \
            EACH_IN_BLOCK(U) totals[at / sizeof(U)] = combine_##name##_##U(totals[at / sizeof(U)], copy[at / sizeof(U)]); \
        } \
        EACH_IN_BLOCK(U) \
            if (totals[at / sizeof(U)] != identity) \
                atomic_##name##_##U(0, launch->args[n].start + block * TALLY_BLOCK + at, totals[at / sizeof(U)]); \
    }
    TALLIES(SETTLE)
}
