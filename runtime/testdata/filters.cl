// Kernels on images of one channel, for the tests of managed memory.

constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void smear(read_only image2d_t in, write_only image2d_t out) {
    int x = get_global_id(0), y = get_global_id(1);
    uint4 above = read_imageui(in, edge, (int2)(x, y - 1)), below = read_imageui(in, edge, (int2)(x, y + 1));
    write_imageui(out, (int2)(x, y), above + 3 * read_imageui(in, edge, (int2)(x, y)) + below);
}

// Where each work-item writes depends on the data, so a split is merged.
kernel void shift(global const uint *in, write_only image2d_t out) {
    uint at = (get_global_id(0) + in[0] % 16) % get_global_size(0);
    write_imageui(out, (int2)(at % 4, at / 4), (uint4)(in[get_global_id(0)]));
}

kernel void measure(read_only image2d_t in, global uint *out) { out[get_global_id(0)] = get_image_height(in); }
