/* Calls the launcher of ripple.cl, checks the result and prints how it ran. */

#include <math.h>
#include <stdio.h>

#include "ripple_hpart.h"

enum { SIDE = 1024 };
static float height[SIDE * SIDE];

static int count_wrong(float t)
{
    int wrong = 0;
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            double r = hypot(x - 0.5 * SIDE, y - 0.5 * SIDE);
            double want = cos(0.05 * r - t) / (1 + 0.01 * r);
            wrong += !(fabs(height[y * SIDE + x] - want) < 1e-4);
        }
    }
    return wrong;
}

int main(void)
{
    hpart_options options = hpart_default_options();
    options.flags = HPART_REPORT | HPART_WAIT_FOR_BUILDS;
    hpart_context *ctx;
    hpart_status status = hpart_open(&options, &ctx);

    /* The first launch also builds the kernel for each device. */
    const int frames = 3;
    for (int t = 1; t <= frames && !status; t++)
        status = ripple_run(ctx, hpart_range_2d(SIDE, SIDE), height, SIDE * SIDE, t);
    if (status) {
        fprintf(stderr, "%s\n", hpart_error());
        return 1;
    }

    const hpart_report *report = hpart_last_report();
    printf("%s over %d x %d points took %.2f ms: %s\n", report->kernel, SIDE, SIDE,
           1e3 * report->seconds, report->reason);
    for (size_t i = 0; i < report->device_count; i++) {
        const hpart_device_report *d = report->devices[i];
        printf("  %3.0f%% in %6.2f ms on %s (%s)\n", d->share, 1e3 * d->seconds, d->name, d->backend);
    }
    hpart_close(ctx);

    int wrong = count_wrong(frames);
    printf("%d of %d points match the host's own calculation\n", SIDE * SIDE - wrong, SIDE * SIDE);
    return wrong != 0;
}
