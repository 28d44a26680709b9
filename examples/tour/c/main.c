/* Runs the kernels of tour.cl over a range of sizes and on both kinds of memory,
 * with the model choosing the split. Each result is checked against plain OpenCL
 * on one device, and timed beside plain OpenCL on the best one.
 *
 *     tour-c [LOG2_LARGEST]
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plain.h"
#include "tour_hpart.h"

static const char source[] = {
#include "tour.cl.inc"
    0};

enum { WARM_UP = 2, ROUNDS = 5, SMALLEST = 10 };

typedef hpart_status launcher(hpart_context *, hpart_range, const float *, size_t, const float *, size_t, float *, size_t);

static const struct kernel {
    const char *name;
    launcher *launch;
    int smaller; /* its largest size is 2^smaller times less than the others' */
} kernels[] = {{"minmod", tour_minmod, 0}, {"kepler", tour_kepler, 0}, {"pendulum", tour_pendulum, 8}};

/* One kind of memory, as hpart and as each plain device allocates it. */
typedef struct {
    const char *name;
    arrays hpart, plain[MAX_DEVICES];
} memory;

static hpart_context *ctx;
static plain_device devices[MAX_DEVICES];
static int device_count;
static float *want;

/* Prints one line, and returns the number of wrong results. */
static size_t measure(const struct kernel *k, const memory *m, int log2_n)
{
    size_t n = (size_t)1 << log2_n;
    arrays x = m->hpart;
    plain_call calls[MAX_DEVICES];
    for (int d = 0; d < device_count; d++)
        calls[d] = plain_prepare(&devices[d], k->name, m->plain[d], n, devices[d].is_cpu);
    plain_run(&calls[0]);
    memcpy(want, m->plain[0].out, n * sizeof *want);

    /* The launcher goes last in each round, so that its output is the one left. */
    double ms[MAX_DEVICES + 1][WARM_UP + ROUNDS];
    for (int round = 0; round < WARM_UP + ROUNDS; round++) {
        for (int d = 0; d <= device_count; d++) {
            spoil(d < device_count ? m->plain[d].out : x.out, n);
            double start = now_ms();
            if (d < device_count)
                plain_run(&calls[d]);
            else
                must(k->launch(ctx, hpart_range_1d(n), x.a, n, x.b, n, x.out, n));
            ms[d][round] = now_ms() - start;
        }
    }
    size_t wrong = count_different(x.out, want, n);

    int best = 0;
    for (int d = 0; d < device_count; d++) {
        plain_release(&calls[d]);
        if (median(ms[d] + WARM_UP, ROUNDS) < median(ms[best] + WARM_UP, ROUNDS))
            best = d;
    }
    double ours = median(ms[device_count] + WARM_UP, ROUNDS), plain = median(ms[best] + WARM_UP, ROUNDS);
    char split[200];
    describe_split(ctx, split, sizeof split);
    printf("%-9s %-9s 2^%-3d %10.3f %10.3f %s %8.2f %6zu  %s\n", k->name, m->name, log2_n, ours, plain,
           devices[best].is_cpu ? "cpu" : "gpu", plain / ours, wrong, split);
    fflush(stdout);
    return wrong;
}

int main(int argc, char **argv)
{
    int largest = argc > 1 ? atoi(argv[1]) : 26;
    if (argc > 2 || largest < SMALLEST || largest > 30) {
        fprintf(stderr, "usage: tour-c [LOG2_LARGEST, %d to 30]\n", SMALLEST);
        return 2;
    }
    size_t n = (size_t)1 << largest;
    ctx = open_hpart();
    device_count = plain_open(source, devices);
    want = ordinary_arrays(n).out;

    memory memories[] = {{.name = "ordinary", .hpart = ordinary_arrays(n)}, {.name = "pinned", .hpart = pinned_arrays(ctx, n)}};
    fill_inputs(memories[0].hpart, n);
    fill_inputs(memories[1].hpart, n);
    for (int d = 0; d < device_count; d++) {
        memories[0].plain[d] = memories[0].hpart;
        memories[1].plain[d] = plain_pinned(&devices[d], n);
        fill_inputs(memories[1].plain[d], n);
    }

    size_t wrong = 0;
    printf("%-9s %-9s %-5s %10s %14s %8s %6s  %s\n", "kernel", "memory", "size", "hpart ms", "best plain ms", "speed-up", "wrong", "split");
    for (size_t k = 0; k < sizeof kernels / sizeof *kernels; k++)
        for (int m = 0; m < 2; m++)
            for (int log2_n = SMALLEST; log2_n == SMALLEST || log2_n <= largest - kernels[k].smaller; log2_n += 4)
                wrong += measure(&kernels[k], &memories[m], log2_n);
    must(hpart_close(ctx));
    return wrong != 0;
}
