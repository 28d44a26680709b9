/* The kernel in native_test.go, written straight from the contract in internal/abi. Beside
   its results it records in notes[0] the variant that ran. Scratch that is not aligned
   gives wrong results. */
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define GANG 16
#ifndef MARK
#define MARK 0
#endif

typedef struct { uint64_t pointer, start, size; } argument;
typedef struct { uint64_t lo[3], hi[3]; } box;
typedef struct {
    uint64_t dims, offset[3], global[3], local[3];
    const argument *args;
    uint32_t bad_write, bad_read;
} launch;

static int32_t *element(const launch *l, int param, int64_t i)
{
    const argument *a = &l->args[param];
    uint64_t p = a->pointer + 4 * i;
    return (PROVED >> param & 1) || (a->size >= 4 && p - a->start <= a->size - 4) ? (int32_t *)p : 0;
}

EXPORT uint64_t hpart_gang(void) { return GANG; }
EXPORT uint64_t hpart_scratch(const launch *l) { return 4 * l->dims; }

EXPORT void hpart_run(launch *l, const box *b, void *scratch)
{
    int32_t *add = scratch;
    *add = *(const int32_t *)l->args[4].pointer + (uintptr_t)scratch % 128;
    for (uint64_t i = b->lo[0] + l->offset[0]; i < b->hi[0] + l->offset[0]; i++) {
        int32_t *from = element(l, 0, i), *to = element(l, 1, i);
        int32_t *in = element(l, 2, from ? *from : 0), *out = element(l, 3, to ? *to : 0);
        if (!in)
            l->bad_read = 1;
        if (out)
            *out = (in ? *in : 0) + *add;
        else
            l->bad_write = 2;
        if (i == 0 && l->args[5].size)
            *element(l, 5, 0) = MARK + PROVED;
    }
}
