/*!
[config]
name: a fixture in piglit's format
build_options: -cl-mad-enable
kernel_name: scale   # unless a test says otherwise
global_size: 2 0 0
local_size: 1 0 0

[test]
name: vectors of three
arg_in: 1 buffer char3[2] 1 2 3 \
                          -1 0x10 6
arg_in: 2 short 2
arg_in: 3 buffer int[3] NULL
arg_out: 0 buffer char3[2] 2 4 6 -2 32 12

[test]
name: in place
kernel_name: third
dimensions: 2
global_size: 2 1 7
local_size: NULL
global_offset: 0 5 0
arg_in: 0 buffer float[2] repeat 1.0
arg_out: 0 buffer float[2] 0.33333334 0x1.555556p-2 tolerance 3 ulp

[test]
name: an image
kernel_name: green
arg_in: 1 image uchar4 1 2 3 4  5 6 7 8 image_type 2d image_width 2 image_height 1 \
          image_channel_order RGBA image_channel_data_type UNSIGNED_INT8
arg_in: 2 sampler normalized_coords 0 addressing_mode NONE filter_mode NEAREST
arg_out: 0 buffer uint[2] 2 6
!*/

kernel void scale(global char3 *out, global const char3 *in, short by, local int *kept) {
    kept[0] = by;
    out[get_global_id(0)] = in[get_global_id(0)] * (char)kept[0];
}

kernel void third(global float *x) { x[get_global_id(0)] /= 3; }

kernel void green(global uint *out, read_only image2d_t image, sampler_t sampler) {
    out[get_global_id(0)] = read_imageui(image, sampler, (int2)(get_global_id(0), 0)).y;
}
