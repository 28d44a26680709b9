// Parallel-beam projections of a slice: line integrals through an image with bilinear sampling.
__constant sampler_t bilinear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;

__kernel void radon_transform(__read_only image2d_t slice, __global float *sinogram)
{
    int detector = get_global_id(0), view = get_global_id(1);
    int side = get_image_width(slice);
    float turn = (float)view / get_global_size(1);
    float2 across = (float2)(cospi(turn), sinpi(turn)), along = (float2)(-across.y, across.x);
    float2 middle = 0.5f * side + (detector + 0.5f - 0.5f * side) * across;
    float sum = 0.0f;
    for (int step = 0; step < side; step++)
        sum += read_imagef(slice, bilinear, middle + (step + 0.5f - 0.5f * side) * along).x;
    sinogram[view * side + detector] = sum;
}
