#include <stdio.h>

#include "blas_hpart.h"

enum { N = 1 << 16 };
static float x[N], y[N];

int main(void)
{
    for (int i = 0; i < N; i++) {
        x[i] = (float)i;
        y[i] = 1;
    }

    hpart_context *ctx;
    if (hpart_open(NULL, &ctx) || blas_saxpy(ctx, hpart_range_1d(N), 2, x, N, y, N)) {
        fprintf(stderr, "%s\n", hpart_error());
        return 1;
    }
    hpart_close(ctx);

    for (int i = 0; i < N; i++) {
        if (y[i] != 2 * x[i] + 1) {
            fprintf(stderr, "y[%d] is wrong\n", i);
            return 1;
        }
    }
    puts("ok");
    return 0;
}
