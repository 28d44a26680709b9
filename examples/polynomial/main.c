/* Times polynomial.cl through its launcher and through plain OpenCL on each
 * single device, from host memory to host memory. The contenders take turns, so
 * that all meet the same machine.
 *
 *     polynomial [LOG2_ELEMENTS [ROUNDS]]
 */

#include <stdio.h>
#include <stdlib.h>

#include "plain.h"
#include "polynomial_hpart.h"

static const char source[] = {
#include "polynomial.cl.inc"
    0};

enum { WARM_UP = 3, MAX_ROUNDS = 99 };

typedef struct {
    char name[200];
    arrays host;
    plain_call plain; /* its device is NULL for the launcher */
    double ms[MAX_ROUNDS];
} contender;

static hpart_context *ctx;
static plain_device devices[MAX_DEVICES];
static int device_count, rounds = 11;
static size_t n;

static void run(const contender *c)
{
    if (c->plain.device)
        plain_run(&c->plain);
    else
        must(polynomial_run(ctx, hpart_range_1d(n), c->host.a, n, c->host.b, n, c->host.out, n));
}

static void calculate_on_host(arrays x)
{
    enum { BLOCK = 256 }; /* lets the compiler use vectors */
    for (size_t start = 0; start < n; start += BLOCK) {
        float sum[BLOCK] = {0};
        for (int degree = 0; degree <= 64; degree++)
            for (size_t i = 0; i < BLOCK; i++)
                sum[i] = sum[i] * x.a[start + i] + x.b[start + i];
        for (size_t i = 0; i < BLOCK; i++)
            x.out[start + i] = sum[i];
    }
}

/* Lists the launcher first. On pinned memory each contender pins in its own way. */
static int enter(contender *list, int pinned)
{
    int count = 0;
    arrays shared = pinned ? pinned_arrays(ctx, n) : ordinary_arrays(n);
    fill_inputs(shared, n);
    list[count++] = (contender){.name = "hpart launcher", .host = shared};
    for (int i = 0; i < device_count; i++) {
        arrays host = pinned ? plain_pinned(&devices[i], n) : shared;
        fill_inputs(host, n);
        for (int in_place = 0; in_place <= devices[i].is_cpu; in_place++) {
            contender *c = &list[count++];
            *c = (contender){.host = host, .plain = plain_prepare(&devices[i], "polynomial", host, n, in_place)};
            snprintf(c->name, sizeof c->name, "plain %s, %.127s", in_place ? "in place" : "write-run-read", devices[i].name);
        }
    }
    return count;
}

/* Returns the number of wrong results. */
static size_t race(int pinned, const float *want)
{
    static contender list[1 + 2 * MAX_DEVICES];
    int count = enter(list, pinned);
    for (int round = -WARM_UP; round < rounds; round++) {
        for (int i = 0; i < count; i++) {
            double start = now_ms();
            run(&list[i]);
            if (round >= 0)
                list[i].ms[round] = now_ms() - start;
        }
    }
    char split[200];
    describe_split(ctx, split, sizeof split);
    printf("\n%s memory; last split: %s (%s)\n", pinned ? "Pinned" : "Ordinary", split, hpart_last_report()->reason);
    printf("%10s %10s %10s %7s\n", "median ms", "fastest", "/ launcher", "wrong");

    size_t wrong = 0;
    double launcher = median(list[0].ms, rounds), best[2] = {0, 0}; /* write-run-read, in place */
    for (int i = 0; i < count; i++) {
        contender *c = &list[i];
        spoil(c->host.out, n);
        run(c);
        size_t different = count_different(c->host.out, want, n);
        wrong += different;
        double ms = median(c->ms, rounds); /* which sorts them */
        printf("%10.2f %10.2f %10.2f %7zu  %s\n", ms, c->ms[0], ms / launcher, different, c->name);
        if (c->plain.device) {
            double *record = &best[c->plain.in_place];
            *record = *record == 0 || ms < *record ? ms : *record;
            plain_release(&c->plain);
        }
    }
    printf("Speed-up over write-run-read on the best single device: %.2f\n", best[0] / launcher);
    if (best[1] > 0)
        printf("Speed-up over the CPU in place: %.2f\n", best[1] / launcher);
    return wrong;
}

int main(int argc, char **argv)
{
    int log2_n = argc > 1 ? atoi(argv[1]) : 25;
    if (argc > 2)
        rounds = atoi(argv[2]);
    if (argc > 3 || log2_n < 8 || log2_n > 30 || rounds < 1 || rounds > MAX_ROUNDS) {
        fprintf(stderr, "usage: polynomial [LOG2_ELEMENTS, 8 to 30 [ROUNDS, 1 to %d]]\n", MAX_ROUNDS);
        return 2;
    }
    n = (size_t)1 << log2_n;
    ctx = open_hpart();
    device_count = plain_open(source, devices);
    printf("2^%d elements, %d rounds after %d to warm up\n", log2_n, rounds, WARM_UP);

    arrays want = ordinary_arrays(n);
    fill_inputs(want, n);
    calculate_on_host(want);
    size_t wrong = race(0, want.out);
    wrong += race(1, want.out);
    must(hpart_close(ctx));
    return wrong != 0;
}
