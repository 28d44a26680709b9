// One level of the reversible 5/3 wavelet down the columns of an image, by lifting.
// Smooth rows go to the top half of the result, and details to the bottom.
__kernel void wavelet_lift(__global const short *image, __global short *bands, int width, int height)
{
    int x = get_global_id(0);
    int even = image[x], detail_before = 0;
    for (int pair = 0; pair < height / 2; pair++) {
        int next_even = 2 * pair + 2 < height ? image[(2 * pair + 2) * width + x] : even;
        int detail = image[(2 * pair + 1) * width + x] - ((even + next_even) >> 1);
        if (pair == 0)
            detail_before = detail;
        bands[pair * width + x] = even + ((detail_before + detail + 2) >> 2);
        bands[(height / 2 + pair) * width + x] = detail;
        even = next_even;
        detail_before = detail;
    }
}
