/* Vectors of LANES work-items. Lanes of 64 bits take two registers, lo and hi.
   WIDEST, if it is not zero, is how many work-items a row of a work-group has. */
#ifndef WIDEST
#define WIDEST 0
#endif

#if defined(LANES)
#define X86 0
#elif defined(__AVX512F__) && defined(__AVX512DQ__) && defined(__AVX512BW__) && defined(__AVX512VL__) && (WIDEST == 0 || WIDEST > 8)
#define X86 512
#define LANES 16
#elif defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)
#define X86 256
#define LANES 8
#else
#define X86 0
#define LANES 4
#endif

#define LIST_4(F, i) F(i), F(i + 1), F(i + 2), F(i + 3)
#if LANES == 4
#define LIST(F) LIST_4(F, 0)
#define HALF_LIST(F) F(0), F(1)
#elif LANES == 8
#define LIST(F) LIST_4(F, 0), LIST_4(F, 4)
#define HALF_LIST(F) LIST_4(F, 0)
#else
#define LIST(F) LIST_4(F, 0), LIST_4(F, 4), LIST_4(F, 8), LIST_4(F, 12)
#define HALF_LIST(F) LIST_4(F, 0), LIST_4(F, 4)
#endif
#define UNROLLED _Pragma("GCC unroll 16")
#define EACH_LANE(l) UNROLLED for (int l = 0; l < LANES; l++)
#define EACH_ACTIVE(l, bits) for (u32 left_ = bits, l; left_ && (l = (u32)__builtin_ctz(left_), 1); left_ &= left_ - 1)
/* Lane l of a variable, and of a vu64 if l is a constant. */
#define LANE(T, v) ((loose_##T *)&v)[l]
#define CONSTANT_LANE(v, l) ((l) < LANES / 2 ? (v).lo : (v).hi)[(l) % (LANES / 2)]
#define BY_LANE(m, ...) EACH_ACTIVE(l, mask_bits(m)) __VA_ARGS__
#define BY_LANE_UNROLLED(m, ...) if (likely(all(m))) { EACH_LANE(l) __VA_ARGS__; } else BY_LANE(m, __VA_ARGS__)

#define VECTOR __attribute__((vector_size(4 * LANES)))
typedef u8 bytes VECTOR;
typedef u32 vu32 VECTOR;
typedef s32 vi32 VECTOR;
typedef f32 vf32 VECTOR;
typedef u64 hu64 VECTOR;
typedef s64 hi64 VECTOR;
typedef f64 hf64 VECTOR;
typedef struct { hu64 lo, hi; } vu64;
typedef struct { hf64 lo, hi; } vf64;

/* SHUFFLE takes lane F(i) of a followed by b. */
#ifdef __clang__
#define SHUFFLE(a, b, F) __builtin_shufflevector((vu32)(a), (vu32)(b), LIST(F))
#else
#define SHUFFLE(a, b, F) __builtin_shuffle((vu32)(a), (vu32)(b), (vu32){LIST(F)})
#endif
#define SAME(i) (i)
#define EVEN(i) (2 * (i))
#define ODD(i) (2 * (i) + 1)
#define ZIP_LOW(i) ((i) / 2 + (i) % 2 * LANES)
#define ZIP_HIGH(i) (ZIP_LOW(i) + LANES / 2)
#define HIGH_HALF(i) ((i) % (LANES / 2) + LANES / 2)
#define LOW_HALVES(i) ((i) < LANES / 2 ? (i) : (i) + LANES / 2)
/* These four stay within each 16 bytes. */
#define WORDS_LOW(i) ((i) / 4 * 4 + (i) % 4 / 2 + (i) % 2 * LANES)
#define WORDS_HIGH(i) (WORDS_LOW(i) + 2)
#define PAIRS_LOW(i) ((i) / 4 * 4 + (i) % 2 + (i) % 4 / 2 * LANES)
#define PAIRS_HIGH(i) (PAIRS_LOW(i) + 2)
#define IOTA ((vu32){LIST(SAME)})

/* One instruction, spelled alike for gcc and clang and for both widths. */
#if X86 == 512
#define REG "v"
#define HALF(n) "%t" #n
#else
#define REG "x"
#define HALF(n) "%x" #n
#endif
#define ASM1(T, text, a) ({ T r_; __asm__(text : "=" REG(r_) : REG(a)); r_; })
#define ASM2(T, name, a, b) ({ T r_; __asm__(name " %2, %1, %0" : "=" REG(r_) : REG(a), REG(b)); r_; })
#define MAP(T, n, lane) ({ T r_ = {0}; UNROLLED for (int l = 0; l < (n); l++) r_[l] = lane; r_; })

INLINE vu32 vsplat_u32(u32 x) { return x + (vu32){0}; }
INLINE vf32 vsplat_f32(f32 x) { return x - (vf32){0}; }
INLINE vu64 vsplat_u64(u64 x) { return (vu64){x + (hu64){0}, x + (hu64){0}}; }
INLINE vf64 vsplat_f64(f64 x) { return (vf64){x - (hf64){0}, x - (hf64){0}}; }

INLINE vf32 vf32_bits(vu32 a) { return (vf32)a; }
INLINE vu32 vu32_bits(vf32 a) { return (vu32)a; }
INLINE vf64 vf64_bits(vu64 a) { return (vf64){(hf64)a.lo, (hf64)a.hi}; }
INLINE vu64 vu64_bits(vf64 a) { return (vu64){(hu64)a.lo, (hu64)a.hi}; }

#if X86 == 256
/* AVX2 moves words quickly only within halves, so pairs of them change halves first, or last. */
#define CROSS(a) ASM1(vu32, "vpermq $0xd8, %1, %0", a)
#define EVENS(a, b) CROSS(ASM2(vu32, "vshufps $0x88,", a, b))
#define ODDS(a, b) CROSS(ASM2(vu32, "vshufps $0xdd,", a, b))
#define ZIP(a, b, HALF) SHUFFLE(CROSS(a), CROSS(b), WORDS_##HALF)
#else
#define EVENS(a, b) SHUFFLE(a, b, EVEN)
#define ODDS(a, b) SHUFFLE(a, b, ODD)
#define ZIP(a, b, HALF) SHUFFLE(a, b, ZIP_##HALF)
#endif
INLINE vu64 vpack_u32(vu32 low, vu32 high) { return (vu64){(hu64)ZIP(low, high, LOW), (hu64)ZIP(low, high, HIGH)}; }
INLINE vu32 vu32_from_u64(vu64 a) { return EVENS(a.lo, a.hi); }
INLINE vu32 vhigh_u64(vu64 a) { return ODDS(a.lo, a.hi); }

/* Conversions that change the width of a lane. */
#if X86
#define WIDEN(V, H, name, lane, a) \
    (V){ASM1(H, name " " HALF(1) ", %0", a), ASM1(H, name " " HALF(1) ", %0", SHUFFLE(a, a, HIGH_HALF))}
#define NARROW(V, name, lane, a) \
    (V)SHUFFLE(ASM1(V, name " %1, " HALF(0), a.lo), ASM1(V, name " %1, " HALF(0), a.hi), LOW_HALVES)
#else
#define WIDEN(V, H, name, lane, a) (V){MAP(H, LANES / 2, lane(a[l])), MAP(H, LANES / 2, lane(a[l + LANES / 2]))}
#define NARROW(V, name, lane, a) MAP(V, LANES, lane(l < LANES / 2 ? a.lo[l % (LANES / 2)] : a.hi[l % (LANES / 2)]))
#endif
INLINE vu64 vu64_from_u32(vu32 a) { return WIDEN(vu64, hu64, "vpmovzxdq", u64_from_u32, a); }
INLINE vu64 vu64_from_s32(vu32 a) { return WIDEN(vu64, hu64, "vpmovsxdq", u64_from_s32, a); }
INLINE vf64 vf64_from_s32(vu32 a) { return WIDEN(vf64, hf64, "vcvtdq2pd", f64_from_s32, a); }
INLINE vf64 vf64_from_f32(vf32 a) { return WIDEN(vf64, hf64, "vcvtps2pd", f64_from_f32, a); }
INLINE vf32 vf32_from_f64(vf64 a) { return NARROW(vf32, "vcvtpd2ps", f32_from_f64, a); }
INLINE vu32 vs32_from_f64(vf64 a) { return NARROW(vu32, "vcvttpd2dq", s32_from_f64, a); }

/* Masks. &, |, ^ and ~ work on them. */
#define ALL_BITS ((1u << LANES) - 1)
#if X86 == 512
typedef u16 mask;
/* Where gcc 12 extends a mask to a word that it spills, it stores only two of the bytes. So a
   mask is TESTED as it is, and becomes a word only by this instruction. */
#define TESTED(m) (m)
INLINE u32 mask_bits(mask m)
{
    u32 bits;
    __asm__("kmovw %1, %0" : "=r"(bits) : "k"(m));
    return bits;
}
INLINE mask vsplat_bool(int c) { return (mask)-c; }
#define COMPARE(name, op, integer, real) \
    INLINE mask v##name##_u32(vu32 a, vu32 b) { return __builtin_ia32_ucmpd512_mask((vi32)a, (vi32)b, integer, 0xffff); } \
    INLINE mask v##name##_s32(vu32 a, vu32 b) { return __builtin_ia32_cmpd512_mask((vi32)a, (vi32)b, integer, 0xffff); } \
    INLINE mask v##name##_f32(vf32 a, vf32 b) { return __builtin_ia32_cmpps512_mask(a, b, real, 0xffff, 4); } \
    INLINE mask v##name##_u64(vu64 a, vu64 b) { return BOTH(__builtin_ia32_ucmpq512_mask, hlong, integer, 0xff); } \
    INLINE mask v##name##_s64(vu64 a, vu64 b) { return BOTH(__builtin_ia32_cmpq512_mask, hlong, integer, 0xff); } \
    INLINE mask v##name##_f64(vf64 a, vf64 b) { return BOTH(__builtin_ia32_cmppd512_mask, hf64, real, 0xff, 4); }
#define BOTH(f, H, ...) __builtin_ia32_kunpckhi(f((H)a.hi, (H)b.hi, __VA_ARGS__), f((H)a.lo, (H)b.lo, __VA_ARGS__))
typedef long long hlong VECTOR;
#define BLEND(T, name, m, a, b) ({ T r_; __asm__(name " %2, %3, %0%{%1%}" : "=v"(r_) : "Yk"((mask)(m)), "v"(a), "v"(b)); r_; })
INLINE vu32 vselect_u32(mask m, vu32 a, vu32 b) { return BLEND(vu32, "vpblendmd", m, a, b); }
INLINE vu64 vselect_u64(mask m, vu64 a, vu64 b) { return (vu64){BLEND(hu64, "vpblendmq", m, a.lo, b.lo), BLEND(hu64, "vpblendmq", m >> 8, a.hi, b.hi)}; }
#define CHOOSE(name, op, T, V, H) INLINE vu64 vchoose_##name##_##T(V a, V b, vu64 x, vu64 y) { return vselect_u64(v##name##_##T(a, b), x, y); }
#else
typedef vi32 mask;
#define TESTED(m) mask_bits(m)
INLINE mask vsplat_bool(int c) { return -c + (mask){0}; }
#define COMPARE(name, op, integer, real) \
    INLINE mask v##name##_u32(vu32 a, vu32 b) { return a op b; } \
    INLINE mask v##name##_s32(vu32 a, vu32 b) { return (vi32)a op (vi32)b; } \
    INLINE mask v##name##_f32(vf32 a, vf32 b) { return a op b; } \
    INLINE mask v##name##_u64(vu64 a, vu64 b) { return (mask)EVENS(a.lo op b.lo, a.hi op b.hi); } \
    INLINE mask v##name##_s64(vu64 a, vu64 b) { return (mask)EVENS((hi64)a.lo op (hi64)b.lo, (hi64)a.hi op (hi64)b.hi); } \
    INLINE mask v##name##_f64(vf64 a, vf64 b) { return (mask)EVENS(a.lo op b.lo, a.hi op b.hi); }
#if X86
INLINE u32 mask_bits(mask m) { return (u32)__builtin_ia32_movmskps256((vf32)m); }
#define BLEND(T, m, a, b) ({ T r_; __asm__("vblendvps %1, %2, %3, %0" : "=x"(r_) : "x"(m), "x"(a), "x"(b)); r_; })
#else
INLINE u32 mask_bits(mask m)
{
#if defined(__SSE2__) && LANES == 4
    return (u32)__builtin_ia32_movmskps((vf32)m);
#else
    vu32 weights = (vu32)m & vsplat_u32(1) << IOTA;
    u32 bits = 0;
    EACH_LANE(l) bits += weights[l];
    return bits;
#endif
}
#define BLEND(T, m, a, b) (((T)(m) & (a)) | (~(T)(m) & (b)))
#endif
INLINE vu32 vselect_u32(mask m, vu32 a, vu32 b) { return BLEND(vu32, m, a, b); }
INLINE vu64 vselect_u64(mask m, vu64 a, vu64 b)
{
    vu64 wide = vu64_from_s32((vu32)m);
    return (vu64){BLEND(hu64, wide.lo, a.lo, b.lo), BLEND(hu64, wide.hi, a.hi, b.hi)};
}
#define CHOOSE(name, op, T, V, H) \
    INLINE vu64 vchoose_##name##_##T(V a, V b, vu64 x, vu64 y) \
    { \
        return (vu64){BLEND(hu64, (hu64)((H)a.lo op (H)b.lo), x.lo, y.lo), BLEND(hu64, (hu64)((H)a.hi op (H)b.hi), x.hi, y.hi)}; \
    }
#endif
COMPARE(eq, ==, 0, 0) COMPARE(ne, !=, 4, 4) COMPARE(lt, <, 1, 17) COMPARE(le, <=, 2, 18)

/* vchoose compares lanes of 64 bits and selects among such, with no mask of narrower lanes between. */
#define CHOICES(name, op) CHOOSE(name, op, u64, vu64, hu64) CHOOSE(name, op, s64, vu64, hi64) CHOOSE(name, op, f64, vf64, hf64)
CHOICES(eq, ==) CHOICES(ne, !=) CHOICES(lt, <) CHOICES(le, <=)

INLINE int any(mask m) { return TESTED(m) != 0; }
INLINE int all(mask m) { return TESTED(m) == ALL_BITS; }
INLINE u32 first_lane(mask m) { return (u32)__builtin_ctz(mask_bits(m) | 1u << (LANES - 1)); }
INLINE u32 last_lane(mask m) { return 31 - (u32)__builtin_clz(mask_bits(m) | 1); }
/* Whether the C compiler can see that a mask is full. */
INLINE int surely_all(mask m)
{
    __typeof__(TESTED(m)) bits = TESTED(m);
    return __builtin_constant_p(bits) && bits == ALL_BITS;
}
INLINE mask vnot_bool(mask m) { return (mask)~m; }
INLINE mask vselect_bool(mask m, mask a, mask b) { return (m & a) | (vnot_bool(m) & b); }
INLINE vf32 vselect_f32(mask m, vf32 a, vf32 b) { return (vf32)vselect_u32(m, (vu32)a, (vu32)b); }
INLINE vf64 vselect_f64(mask m, vf64 a, vf64 b) { return vf64_bits(vselect_u64(m, vu64_bits(a), vu64_bits(b))); }
INLINE mask first_lanes(s64 n) { return vlt_s32(IOTA, vsplat_u32((u32)(n < LANES ? n : LANES))); }

#define PAIRWISE(name, T, op) \
    INLINE v##T v##name##_##T(v##T a, v##T b) { return (v##T){a.lo op b.lo, a.hi op b.hi}; }
PAIRWISE(add, u64, +) PAIRWISE(sub, u64, -) PAIRWISE(mul, u64, *) PAIRWISE(shl, u64, <<) PAIRWISE(shr, u64, >>)
PAIRWISE(and, u64, &) PAIRWISE(or, u64, |) PAIRWISE(xor, u64, ^)
PAIRWISE(add, f64, +) PAIRWISE(sub, f64, -) PAIRWISE(mul, f64, *) PAIRWISE(div, f64, /)

/* A value that grows by stride from lane to lane, in register u. */
INLINE vu32 vsteps_u32(u32 first, u32 stride, int u) { return first + (IOTA + (u32)u * LANES) * stride; }
INLINE vu64 vsteps_u64(u64 first, u64 stride, int u)
{
    hu64 steps = MAP(hu64, LANES / 2, (u64)(l + u * LANES));
    return (vu64){first + steps * stride, first + (steps + LANES / 2) * stride};
}

/* Floating point. */
#if X86
#if X86 == 512
#define ROUND "vrndscale"
#define FMA(ps, all, a, b, c) __builtin_ia32_vfmadd##ps##512_mask(a, b, c, all, 4)
#else
#define ROUND "vround"
#define FMA(ps, all, a, b, c) __builtin_ia32_vfmadd##ps##256(a, b, c)
#endif
#define UNARY(name, op, mode) \
    INLINE vf32 v##name##_f32(vf32 a) { return ASM1(vf32, op "ps " mode "%1, %0", a); } \
    INLINE vf64 v##name##_f64(vf64 a) { return (vf64){ASM1(hf64, op "pd " mode "%1, %0", a.lo), ASM1(hf64, op "pd " mode "%1, %0", a.hi)}; }
INLINE vf32 vfma_f32(vf32 a, vf32 b, vf32 c) { return FMA(ps, 0xffff, a, b, c); }
INLINE hf64 hfma(hf64 a, hf64 b, hf64 c) { return FMA(pd, 0xff, a, b, c); }
#define EXTREME(name, test) \
    INLINE vf32 v##name##_f32(vf32 a, vf32 b) { return ASM2(vf32, "v" #name "ps", a, b); } \
    INLINE vu32 v##name##bytes_u32(vu32 a, vu32 b) { return ASM2(vu32, "vp" #name "ub", a, b); } \
    INLINE vu32 v##name##_s32(vu32 a, vu32 b) { return ASM2(vu32, "vp" #name "sd", a, b); } \
    INLINE vu32 v##name##_u32(vu32 a, vu32 b) { return ASM2(vu32, "vp" #name "ud", a, b); } \
    INLINE vf64 v##name##_f64(vf64 a, vf64 b) { return (vf64){ASM2(hf64, "v" #name "pd", a.lo, b.lo), ASM2(hf64, "v" #name "pd", a.hi, b.hi)}; }
INLINE hu64 hmul_low(hu64 a, hu64 b) { return ASM2(hu64, "vpmuludq", a, b); }
INLINE vu32 vs32_from_f32(vf32 a) { return ASM1(vu32, "vcvttps2dq %1, %0", a); }
#else
#define UNARY(name, op, mode) \
    INLINE vf32 v##name##_f32(vf32 a) { return MAP(vf32, LANES, name##_f32(a[l])); } \
    INLINE vf64 v##name##_f64(vf64 a) { return (vf64){MAP(hf64, LANES / 2, name##_f64(a.lo[l])), MAP(hf64, LANES / 2, name##_f64(a.hi[l]))}; }
INLINE vf32 vfma_f32(vf32 a, vf32 b, vf32 c) { return MAP(vf32, LANES, fma_f32(a[l], b[l], c[l])); }
INLINE hf64 hfma(hf64 a, hf64 b, hf64 c) { return MAP(hf64, LANES / 2, fma_f64(a[l], b[l], c[l])); }
#define LT_BYTES(a, b) (vu32)((bytes)a < (bytes)b)
#define EXTREME(name, test) \
    INLINE vu32 v##name##bytes_u32(vu32 a, vu32 b) { return (test(LT_BYTES) & a) | (~test(LT_BYTES) & b); } \
    BY_SELECT(name, test, f32, vf32, f32) BY_SELECT(name, test, f64, vf64, f64) \
    BY_SELECT(name, test, s32, vu32, u32) BY_SELECT(name, test, u32, vu32, u32)
INLINE hu64 hmul_low(hu64 a, hu64 b) { return (a & 0xffffffff) * (b & 0xffffffff); }
INLINE vu32 vs32_from_f32(vf32 a) { return OPAQUE(vu32, FLOAT_REGISTER, (vu32)__builtin_convertvector(a, vi32)); }
#endif
#define BY_SELECT(name, test, T, V, U) INLINE V v##name##_##T(V a, V b) { return vselect_##U(test(vlt_##T), a, b); }
#define LESS(lt) lt(a, b)
#define GREATER(lt) lt(b, a)
UNARY(sqrt, "vsqrt", "") UNARY(rint, ROUND, "$8, ") UNARY(floor, ROUND, "$9, ") UNARY(ceil, ROUND, "$10, ") UNARY(trunc, ROUND, "$11, ")
EXTREME(min, LESS) EXTREME(max, GREATER)
#if X86 && defined(__AVX512VL__)
INLINE vf32 vroughrsqrt_f32(vf32 a) { return ASM1(vf32, "vrsqrt14ps %1, %0", a); }
#elif X86
INLINE vf32 vroughrsqrt_f32(vf32 a) { return ASM1(vf32, "vrsqrtps %1, %0", a); }
#else
INLINE vf32 vroughrsqrt_f32(vf32 a) { return 1 / vsqrt_f32(a); }
#endif
#define EXTREMES_64(T) \
    INLINE vu64 vmin_##T(vu64 a, vu64 b) { return vchoose_lt_##T(a, b, a, b); } \
    INLINE vu64 vmax_##T(vu64 a, vu64 b) { return vchoose_lt_##T(b, a, a, b); }
EXTREMES_64(s64) EXTREMES_64(u64)

INLINE vf64 vfma_f64(vf64 a, vf64 b, vf64 c) { return (vf64){hfma(a.lo, b.lo, c.lo), hfma(a.hi, b.hi, c.hi)}; }
INLINE vf32 vmad_f32(vf32 a, vf32 b, vf32 c) { return FUSED ? vfma_f32(a, b, c) : a * b + c; }
INLINE vf64 vmad_f64(vf64 a, vf64 b, vf64 c) { return FUSED ? vfma_f64(a, b, c) : vadd_f64(vmul_f64(a, b), c); }
INLINE vf64 vneg_f64(vf64 a) { return (vf64){-a.lo, -a.hi}; }
INLINE vf32 vabs_f32(vf32 a) { return (vf32)((vu32)a & 0x7fffffff); }
INLINE vf64 vabs_f64(vf64 a) { return vf64_bits(vand_u64(vu64_bits(a), vsplat_u64(INT64_MAX))); }

/* The other conversions. A word goes exactly into the fraction of 2^52 or 2^84. */
INLINE vf32 vf32_from_s32(vu32 a) { return __builtin_convertvector((vi32)a, vf32); }
#if X86 == 512
INLINE vf32 vf32_from_u32(vu32 a) { return ASM1(vf32, "vcvtudq2ps %1, %0", a); }
#else
INLINE vf32 vf32_from_u32(vu32 a) { return vf32_from_s32(a >> 16) * 65536.0f + vf32_from_s32(a & 0xffff); }
#endif
INLINE vf64 vf64_from_u32(vu32 a) { return vadd_f64(vf64_from_s32(a ^ 1u << 31), vsplat_f64(0x1p31)); }
INLINE hf64 hf64_from_words(hu64 a, u64 high, f64 bias) { return ((hf64)(a >> 32 ^ high) - bias) + (hf64)((a & 0xffffffff) | 0x4330000000000000); }
#define FROM_WORDS(a, high, bias) (vf64){hf64_from_words(a.lo, high, bias), hf64_from_words(a.hi, high, bias)}
#if X86 == 512
INLINE vf64 vf64_from_u64(vu64 a) { return (vf64){ASM1(hf64, "vcvtuqq2pd %1, %0", a.lo), ASM1(hf64, "vcvtuqq2pd %1, %0", a.hi)}; }
INLINE vf64 vf64_from_s64(vu64 a) { return (vf64){ASM1(hf64, "vcvtqq2pd %1, %0", a.lo), ASM1(hf64, "vcvtqq2pd %1, %0", a.hi)}; }
#else
INLINE vf64 vf64_from_u64(vu64 a) { return FROM_WORDS(a, 0x4530000000000000, 0x1p84 + 0x1p52); }
INLINE vf64 vf64_from_s64(vu64 a) { return FROM_WORDS(a, 0x4530000080000000, 0x1p84 + 0x1p63 + 0x1p52); }
#endif
INLINE u64 lane_u64(vu64 a, u32 l) { return ((loose_u64 *)&a)[l]; }
#define LOW_RESULT(l) r_[l]
#define HIGH_RESULT(l) r_[l + LANES / 2]
#define MAP_64(lane) ({ u64 r_[LANES]; EACH_LANE(l) r_[l] = lane; (vu64){{HALF_LIST(LOW_RESULT)}, {HALF_LIST(HIGH_RESULT)}}; })
#if X86 == 512
INLINE vf32 vf32_from_s64(vu64 a) { return NARROW(vf32, "vcvtqq2ps", f32_from_s64, a); }
INLINE vf32 vf32_from_u64(vu64 a) { return NARROW(vf32, "vcvtuqq2ps", f32_from_u64, a); }
#else
INLINE vf32 vf32_from_s64(vu64 a) { return MAP(vf32, LANES, f32_from_s64(CONSTANT_LANE(a, l))); }
INLINE vf32 vf32_from_u64(vu64 a) { return MAP(vf32, LANES, f32_from_u64(CONSTANT_LANE(a, l))); }
#endif
INLINE vu64 vs64_from_f64(vf64 a) { return (vu64){(hu64)__builtin_convertvector(a.lo, hi64), (hu64)__builtin_convertvector(a.hi, hi64)}; }
INLINE vu64 vu64_from_f64(vf64 a) { return MAP_64(u64_from_f64(CONSTANT_LANE(a, l))); }
INLINE vu64 vs64_from_f32(vf32 a) { return vs64_from_f64(vf64_from_f32(a)); }
INLINE vu64 vu64_from_f32(vf32 a) { return vu64_from_f64(vf64_from_f32(a)); }
INLINE vu32 vu32_from_f64(vf64 a) { return vs32_from_f64(vsub_f64(vtrunc_f64(a), vsplat_f64(0x1p31))) ^ 1u << 31; }
INLINE vu32 vu32_from_f32(vf32 a) { return vselect_u32(vlt_f32(a, vsplat_f32(0x1p31f)), vs32_from_f32(a), vs32_from_f32(a - 0x1p31f) ^ 1u << 31); }

/* Halves, as bits in the low end of a word. Without HALVES the library converts them. */
#if X86 == 512
INLINE vf32 vfromhalf_u32(vu32 a) { return ASM1(vf32, "vpmovdw %1, %t0; vcvtph2ps %t0, %0", a); }
INLINE vu32 vtohalf_f32(vf32 a) { return ASM1(vu32, "vcvtps2ph $0, %1, %t0; vpmovzxwd %t0, %0", a); }
#elif X86
INLINE vf32 vfromhalf_u32(vu32 a) { return ASM1(vf32, "vcvtph2ps %x1, %0", CROSS(ASM2(vu32, "vpackusdw", a, a))); }
INLINE vu32 vtohalf_f32(vf32 a) { return ASM1(vu32, "vcvtps2ph $0, %1, %x0; vpmovzxwd %x0, %0", a); }
#else
INLINE vf32 vfromhalf_u32(vu32 a) { return MAP(vf32, LANES, fromhalf_u32(a[l])); }
INLINE vu32 vtohalf_f32(vf32 a) { return MAP(vu32, LANES, tohalf_f32(a[l])); }
#endif

/* Integers. A double divides words exactly. */
INLINE vu32 vshr_s32(vu32 a, vu32 b) { return (vu32)((vi32)a >> (vi32)b); }
INLINE vu64 vshr_s64(vu64 a, vu64 b) { return (vu64){(hu64)((hi64)a.lo >> (hi64)b.lo), (hu64)((hi64)a.hi >> (hi64)b.hi)}; }
INLINE vu32 vmulhi_u32(vu32 a, vu32 b)
{
#define HIGH_WORDS(i) ((i) % 2 ? (i) + LANES : (i) + 1)
    return SHUFFLE(hmul_low((hu64)a, (hu64)b), hmul_low((hu64)a >> 32, (hu64)b >> 32), HIGH_WORDS);
}
INLINE vu64 vmul_words(vu64 a, vu64 b) { return (vu64){hmul_low(a.lo, b.lo), hmul_low(a.hi, b.hi)}; }
INLINE vu64 vmul_by_word(vu64 a, vu64 word)
{
    vu64 shift = vsplat_u64(32);
    return vadd_u64(vmul_words(a, word), vshl_u64(vmul_words(vshr_u64(a, shift), word), shift));
}
INLINE vu32 nonzero(vu32 b) { return vmax_u32(b, vsplat_u32(1)); }
INLINE vu32 vdiv_s32(vu32 a, vu32 b) { return vs32_from_f64(vdiv_f64(vf64_from_s32(a), vf64_from_s32(nonzero(b)))); }
INLINE vu32 vdiv_u32(vu32 a, vu32 b) { return vu32_from_f64(vdiv_f64(vf64_from_u32(a), vf64_from_u32(nonzero(b)))); }
INLINE vu32 vdiv_constant_s32(vu32 a, s32 b) { return (vu32)((vi32)a / b); }
INLINE vu32 vdiv_constant_u32(vu32 a, u32 b) { return a / b; }
/* A quotient of doubles below 2^50 is off by less than a half, so the nearest integer is right or one too many.
   The remainder's sign says which. Lanes whose top bit is set in "negative" would spoil that. */
#define DIVIDE_64(T, negative) \
    INLINE vu64 vdiv_##T(vu64 a, vu64 b) \
    { \
        vu64 divisor = vmax_u64(b, vsplat_u64(1)); \
        vu64 shifted = vu64_bits(vadd_f64(vdiv_f64(vf64_from_u64(a), vf64_from_u64(divisor)), vsplat_f64(0x1p52))); \
        vu64 q = vsub_u64(shifted, vu64_bits(vsplat_f64(0x1p52))); \
        vu64 spoiled = vor_u64(vshr_u64(q, vsplat_u64(50)), vshr_u64(negative, vsplat_u64(63))); \
        if (likely(!any(vne_u32((vu32)(spoiled.lo | spoiled.hi), vsplat_u32(0))))) \
            return vsub_u64(q, vshr_u64(vsub_u64(a, vmul_u64(q, divisor)), vsplat_u64(63))); \
        return MAP_64(div_##T(CONSTANT_LANE(a, l), CONSTANT_LANE(b, l))); \
    }
DIVIDE_64(u64, b) DIVIDE_64(s64, vor_u64(a, b))

INLINE vu32 vaddbytes_u32(vu32 a, vu32 b) { return (vu32)((bytes)a + (bytes)b); }
INLINE vu32 vsubbytes_u32(vu32 a, vu32 b) { return (vu32)((bytes)a - (bytes)b); }
INLINE vu32 veqbytes_u32(vu32 a, vu32 b) { return (vu32)((bytes)a == (bytes)b); }
INLINE vu32 vpermutebytes_u32(vu32 a, vu32 order)
{
#if X86
    return ASM2(vu32, "vpshufb", a, order + IOTA % 4 * 0x04040404);
#else
    return MAP(vu32, LANES, permutebytes_u32(a[l], order[l]));
#endif
}

INLINE vu32 vrotate_u32(vu32 a, u32 n)
{
#if X86 == 256
    vu32 bytes = 0x03020100 + IOTA % 4 * 0x04040404;
    if (n % 8 == 0)
        return ASM2(vu32, "vpshufb", a, bytes << n | bytes >> (32 - n));
#endif
    return a << n | a >> (32 - n);
}

INLINE vu32 vpopcount_u32(vu32 a)
{
#if X86 == 512 && defined(__AVX512VPOPCNTDQ__)
    return ASM1(vu32, "vpopcntd %1, %0", a);
#elif X86
#define COUNTS(i) ((i) % 4 == 0 ? 0x02010100 : (i) % 4 == 3 ? 0x04030302 : 0x03020201) /* of the bits in each number below 16 */
    vu32 counts = {LIST(COUNTS)};
    vu32 bytes = ASM2(vu32, "vpshufb", counts, a & 0x0f0f0f0f) + ASM2(vu32, "vpshufb", counts, a >> 4 & 0x0f0f0f0f);
    return ASM2(vu32, "vpmaddwd", ASM2(vu32, "vpmaddubsw", bytes, vsplat_u32(0x01010101)), vsplat_u32(0x00010001));
#else
    a -= a >> 1 & 0x55555555;
    a = (a & 0x33333333) + (a >> 2 & 0x33333333);
    return ((a + (a >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
#endif
}
/* The exponent counts the bits, once the bit below the highest cannot round it up. */
INLINE vu32 vclz_u32(vu32 a)
{
    vu32 count = vmin_u32(158 - ((vu32)vf32_from_s32(a & ~(a >> 1)) >> 23), vsplat_u32(32));
    return count & ~vshr_s32(a, vsplat_u32(31));
}
INLINE vu64 vpopcount_u64(vu64 a) { return vu64_from_u32(vpopcount_u32(vu32_from_u64(a)) + vpopcount_u32(vhigh_u64(a))); }
INLINE vu64 vclz_u64(vu64 a)
{
    vu32 high = vhigh_u64(a);
    return vu64_from_u32(vselect_u32(veq_u32(high, vsplat_u32(0)), 32 + vclz_u32(vu32_from_u64(a)), vclz_u32(high)));
}
