// Corrects a stack of raw camera frames by each pixel's dark level and gain.
kernel void flat_field(global const ushort *raw, global const float *dark, global const float *gain,
                       global float *out, int side)
{
    size_t pixel = get_global_id(1) * side + get_global_id(0);
    size_t at = get_global_id(2) * side * side + pixel;
    out[at] = fmax(raw[at] - dark[pixel], 0.0f) * gain[pixel];
}
