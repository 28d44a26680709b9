#include <stdio.h>

#include "one_hpart.h"
#include "two_hpart.h"

int main(void)
{
    int32_t x[2];
    hpart_context *ctx;
    if (hpart_open(NULL, &ctx) || first_fill(ctx, hpart_range_1d(2), x, 2) || two_twice(ctx, hpart_range_1d(2), x, 2))
        return fprintf(stderr, "%s\n", hpart_error()), 1;
    printf("%d %d, %s\n", x[0], x[1], first_program.model ? "with a model" : "with no model");
    return hpart_close(ctx);
}
