/* A program of the first release. With an argument, devices have memory of their own. */
#include <stdio.h>
#include "frozen_hpart.h"

#define CHECK(call) if (call) return fprintf(stderr, "line %d: %s\n", __LINE__, hpart_error()), 1

static void print_floats(const char *name, const float *f) { printf("%s %g %g %g %g\n", name, f[0], f[1], f[2], f[3]); }

static void print_ints(const char *name, const int32_t *v) {
    printf("%s", name);
    for (int i = 0; i < 8; i++)
        printf(" %d", v[i]);
}

int main(int argc, char **argv) {
    (void)argv;
    hpart_context *ctx;
    hpart_options options = hpart_default_options();
    options.flags = HPART_REPORT | (argc > 1 ? HPART_DISCRETE : 0);
    CHECK(hpart_open(&options, &ctx));
    hpart_variant variants[2] = {{.size = sizeof *variants, .devices = "0"}, {.size = sizeof *variants, .devices = "1"}};
    CHECK(hpart_load_variants(ctx, &frozen_program, variants, 2));

    frozen_item by = {0, {{0, 0, 2}}, {0, 0, 3}};
    hpart_float4 add = {{0, 0, 0, 4}};
    float x[4] = {1, 2, 3, 4}, y[4] = {10, 10, 10, 10};
    CHECK(frozen_scale(ctx, hpart_range_1d(4), by, add, x, 4, y, 4));
    print_floats("scale", y);
    const hpart_report *report = hpart_last_report();
    CHECK(report->device_count != 2 || report->devices[0]->share + report->devices[1]->share != 100);
    CHECK(hpart_device_at(ctx, 1)->number != 1);

    int32_t in[8] = {1, 2, 3, 4, 5, 6, 7, 8}, out[8] = {0};
    hpart_range tiles = {{2, 4, 0}, {2, 2, 0}, {0, 0, 0}};
    CHECK(frozen_smooth(ctx, tiles, in, 8, out, 8, 2));
    print_ints("smooth", out);

    int32_t to[8] = {3, 0, 6, 1, 7, 2, 5, 4}, base = 100;
    uint32_t bins[2] = {0};
    CHECK(frozen_scatter(ctx, hpart_range_1d(8), to, 8, out, 8, bins, 2, 4, &base, 1));
    print_ints("\nscatter", out);
    printf(" %u %u\n", bins[0], bins[1]);

    hpart_image from = {x, sizeof x, HPART_R, HPART_FLOAT, 2, 2, 0}, shifted = from;
    shifted.pixels = y;
    hpart_sampler edge = {0, HPART_ADDRESS_CLAMP_TO_EDGE, HPART_FILTER_NEAREST};
    CHECK(frozen_shift(ctx, hpart_range_2d(2, 2), from, edge, shifted));
    print_floats("shift", y);

    float *kept = hpart_alloc_managed(ctx, 4, sizeof *kept);
    CHECK(!kept);
    for (int i = 0; i < 2; i++)
        CHECK(frozen_scale(ctx, hpart_range_1d(4), by, add, x, 4, kept, 4));
    hpart_use halves[2] = {hpart_use_of(kept, 8, HPART_READ), hpart_use_of(kept + 2, 8, HPART_READ)};
    CHECK(hpart_acquire_all(ctx, halves, 2));
    print_floats("managed", kept);

    /* A later library must write no more of a struct than this program has room for. */
    struct { hpart_traffic traffic; uint64_t next; } room = {{.size = sizeof(hpart_traffic)}, 7};
    CHECK(hpart_get_traffic(ctx, 0, &room.traffic) || room.next != 7);
    return hpart_close(ctx);
}
