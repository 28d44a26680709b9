#include <iostream>
#include <memory>
#include <numeric>
#include <vector>

#include "blas_hpart.h"

int main()
{
    std::vector<float> x(1 << 16), y(x.size(), 1);
    std::iota(x.begin(), x.end(), 0.0f);

    hpart_context *ctx;
    if (hpart_open(nullptr, &ctx)) {
        std::cerr << hpart_error() << '\n';
        return 1;
    }
    std::unique_ptr<hpart_context, decltype(&hpart_close)> closer(ctx, hpart_close);
    if (blas_saxpy(ctx, hpart_range_1d(x.size()), 2, x.data(), x.size(), y.data(), y.size())) {
        std::cerr << hpart_error() << '\n';
        return 1;
    }

    for (size_t i = 0; i < x.size(); i++) {
        if (y[i] != 2 * x[i] + 1) {
            std::cerr << "y[" << i << "] is wrong\n";
            return 1;
        }
    }
    std::cout << "ok\n";
}
