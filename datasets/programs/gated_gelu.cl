// A gated activation on halves, eight at a time: GELU of the gate, times the value.
__kernel void gated_gelu(__global const half *gates, __global const half *values, __global half *out)
{
    size_t i = get_global_id(0);
    float8 x = vload_half8(i, gates);
    float8 gelu = 0.5f * x * (1.0f + erf(x * M_SQRT1_2_F));
    vstore_half8_rte(gelu * vload_half8(i, values), i, out);
}
