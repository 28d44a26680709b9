#define SAME(e, T) _Static_assert(__builtin_types_compatible_p(__typeof__(e), T), #e)
void vectors(float4 v, float3 w, int16 big, int i, float a) {
    SAME((float4)(a).x, float);
    SAME((float4)(v.xy, 1, a).hi, float2);
    SAME((float2)(i, i)[1], float);
    SAME((float4)v.wzyx, float4);
    SAME((int)(a, v).x, int);
    SAME(w.hi, float2);
    SAME(big.sFe3.S21, int2);
    SAME(v < 1 ? 1.0f : 2, float4);
    SAME(v && v, int4);
    v.odd.x = v[i] + (float4){ 1, 2, w.xy }.z;
    v.rg += 1;
}

void pointers(global int *g, local int *l, void *any, int i) {
    SAME(g - g, long);
    SAME(2[g] + 0, int);
    global char *bytes = g;
    g = i ? NULL : g + 1;
    l = 0;
    any += 1;
    i = g && !l || g == NULL || g < g + i;
    *g++ = *--l;
    (void)*any;
}

struct row { int at[3]; };
struct row make(void) { return (struct row){ { 1, 2 } }; }
int extensions(int a, float f) {
    SAME(_Generic(f, int: 1, float: 2L, default: 3u), long);
    SAME(({ int t = a; t * f;; }), float);
    SAME(__builtin_choose_expr(1, f, a), float);
    SAME(__builtin_shufflevector((int2)(1), (int2)(2), 0, 3, 1), int3);
    SAME(__builtin_convertvector((int2)(1), float2), float2);
    SAME(__builtin_reduce_max(__builtin_elementwise_min((int2)(a), (int2)(1))), int);
    __atomic_fetch_add(&a, 1, 0);
    a += (int[]){ 1, 2, 3 }[a];
    a = __extension__ __builtin_expect(a ?: 3, 0) + make().at[a] + __builtin_popcount(a) + __builtin_sqrtf(f);
    return as_int(f) + __builtin_astype(f, int) + sizeof(int[3]) + sizeof (int){ 1 };
}

void literals(void) {
    SAME(2147483648, long);
    SAME(0x80000000, uint);
    SAME(4294967296u, ulong);
    SAME(0x1p-2f, float);
    SAME(1e3, double);
    SAME(M_PI_F, float);
    _Static_assert('ab' == 0x6162 && '\n' == 10 && '\101' == 65 && '\xff' == -1 && 0b101 == 5 && L'é' == 233, "");
    _Static_assert(sizeof "é\u00e9" == 5 && CLK_FLOAT == 0x10DE && CLK_RGBA == 0x10B5, "");
}

kernel void library(global uint *count, global half *h, global float *g, local float *l, read_only image2d_t in, write_only image2d_t out) {
    float c, s = sincos(g[0], &c);
    SAME(atomic_add(count, 1), uint);
    SAME(max((float4)(s), 0), float4);
    SAME(abs((char)1), uchar);
    SAME(shuffle((float2)(s), (uint8)(0)), float8);
    vstorea_half3_rtz(vload3(1, g), 2, h);
    event_t e = async_work_group_copy(l, g, 16, 0);
    wait_group_events(1, &e);
    write_imagef(out, (int2)(0), read_imagef(in, CLK_FILTER_NEAREST, (int2)(1, 2)));
    printf("%s %d %f\n", __func__, convert_uchar_sat_rte(s), s);
}
