/* Runs one launch of the kernel that it is linked with. bare.go writes the request
   to the standard input, and reads the memory back from the standard output. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST = 256, PARTS = 3, SCRATCH_ALIGN = 128 };
enum { NOTHING, MEMORY, NUMBER, IMAGE };

typedef struct { uint64_t pointer, start, size; } argument;
typedef struct { uint64_t pixels, start, size; uint32_t shape_and_format[6]; } image;
typedef struct {
    uint64_t range[10];
    const argument *args;
    uint32_t faults[2];
} launch;

uint64_t hpart_scratch(const launch *);
void hpart_run(const launch *, const uint64_t box[6], void *scratch);
__attribute__((weak)) uint64_t hpart_tally_size(const launch *);
__attribute__((weak)) void hpart_tally_clear(const launch *, void *tally);
__attribute__((weak)) void hpart_tally_run(const launch *, const uint64_t box[6], void *scratch, void *tally);
__attribute__((weak)) void hpart_tally_settle(const launch *, char *const *tallies, uint64_t count, uint64_t part, uint64_t parts);

static void receive(void *to, size_t size)
{
    if (fread(to, 1, size, stdin) != size)
        abort();
}

static uint64_t word(void)
{
    uint64_t w;
    receive(&w, sizeof w);
    return w;
}

/* fenced returns memory whose end cannot be passed unnoticed, even by assembly. */
static char *fenced(size_t size)
{
#ifdef SANITIZED
    void *p;
    return posix_memalign(&p, SCRATCH_ALIGN, size) ? NULL : p;
#else
    size_t page = (size_t)sysconf(_SC_PAGESIZE), room = (size + page - 1) / page * page;
    char *p = mmap(NULL, room + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (p == MAP_FAILED || (room && mprotect(p + page, room, PROT_READ | PROT_WRITE)))
        abort();
    return p + page + room - size;
#endif
}

int main(void)
{
    static char *blocks[MOST], *tallies[MOST], *scratch;
    static uint64_t sizes[MOST];
    static argument args[MOST];
    static image images[MOST];
    launch l = {.args = args};
    receive(l.range, sizeof l.range);

    uint64_t count = word();
    for (uint64_t i = 0; i < count; i++) {
        sizes[i] = word();
        blocks[i] = fenced(sizes[i]);
        receive(blocks[i], sizes[i]);
    }
    for (uint64_t i = 0, n = word(); i < n; i++) {
        uint64_t kind = word(), block = word(), offset = word(), size = word();
        uint64_t p = kind == NUMBER ? offset : kind == NOTHING ? 0 : (uint64_t)blocks[block] + offset;
        args[i] = (argument){p, kind == NUMBER ? 0 : p, size};
        if (kind == IMAGE) {
            images[i] = (image){.pixels = p - word(), .start = p, .size = size};
            receive(images[i].shape_and_format, sizeof images[i].shape_and_format);
            args[i] = (argument){.pointer = (uint64_t)&images[i]};
        }
    }

    size_t room = (hpart_scratch(&l) + SCRATCH_ALIGN - 1) / SCRATCH_ALIGN * SCRATCH_ALIGN;
    scratch = fenced(room);
    /* Of several boxes, each has a tally if the kernel can. */
    uint64_t boxes = word(), tally_size = boxes > 1 && hpart_tally_size ? hpart_tally_size(&l) : 0;
    for (uint64_t i = 0; i < boxes; i++) {
        uint64_t box[6];
        receive(box, sizeof box);
        memset(scratch, 0xa5, room);
        if (tally_size == 0) {
            hpart_run(&l, box, scratch);
            continue;
        }
        tallies[i] = memset(fenced(tally_size), 0xa5, tally_size);
        hpart_tally_clear(&l, tallies[i]);
        hpart_tally_run(&l, box, scratch, tallies[i]);
    }
    for (uint64_t part = 0; tally_size > 0 && part < PARTS; part++)
        hpart_tally_settle(&l, tallies, boxes, part, PARTS);

    fwrite(l.faults, 1, sizeof l.faults, stdout);
    for (uint64_t i = 0; i < count; i++)
        fwrite(blocks[i], 1, sizes[i], stdout);
    return fflush(stdout) != 0;
}
