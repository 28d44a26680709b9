// A quantised dense layer: products of bytes, summed in 32 bits and scaled back to bytes.
// A work-item keeps a block of 4 by 4 outputs in registers.
__kernel void int8_gemm(__global const char4 *activations, __global const char4 *weights,
                        __global char4 *out, int depth, int multiplier)
{
    int column = get_global_id(0), columns = get_global_size(0), row = 4 * get_global_id(1);
    int4 sums[4] = {(int4)(0), (int4)(0), (int4)(0), (int4)(0)};
    for (int k = 0; k < depth; k += 4) {
        int4 w0 = convert_int4(weights[k * columns + column]);
        int4 w1 = convert_int4(weights[(k + 1) * columns + column]);
        int4 w2 = convert_int4(weights[(k + 2) * columns + column]);
        int4 w3 = convert_int4(weights[(k + 3) * columns + column]);
#pragma unroll
        for (int r = 0; r < 4; r++) {
            int4 a = convert_int4(activations[((row + r) * depth + k) / 4]);
            sums[r] += a.x * w0 + a.y * w1 + a.z * w2 + a.w * w3;
        }
    }
    for (int r = 0; r < 4; r++)
        out[(row + r) * columns + column] = convert_char4_sat(mul_hi(sums[r], (int4)(multiplier)));
}
