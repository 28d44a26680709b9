// The functions of cl_amd_media_ops, cl_amd_media_ops2 and the integer dot product extensions.

#include "library.h"

static uint4 bytes(uint x) { return (uint4)(x, x >> 8, x >> 16, x >> 24) & 0xff; }
static uint word(uint4 b) { return b.x | b.y << 8 | b.z << 16 | b.w << 24; }
static uint total(uint4 v) { return v.x + v.y + v.z + v.w; }

FN uint __hp_amd_bitalign(uint high, uint low, uint n) { return n & 31 ? high << -n | low >> n : low; }
FN uint __hp_amd_bytealign(uint high, uint low, uint n) { return amd_bitalign(high, low, n * 8); }
FN uint __hp_amd_lerp(uint a, uint b, uint up) { return word((bytes(a) + bytes(b) + (bytes(up) & 1)) >> 1); }
FN uint __hp_amd_sad(uint a, uint b, uint sum) { return sum + total(abs_diff(bytes(a), bytes(b))); }
FN uint __hp_amd_sadhi(uint a, uint b, uint sum) { return sum + (amd_sad(a, b, 0u) << 16); }
FN uint __hp_amd_sadw(uint a, uint b, uint sum) { return sum + abs_diff(a & 0xffff, b & 0xffff) + abs_diff(a >> 16, b >> 16); }
FN uint __hp_amd_sadd(uint a, uint b, uint sum) { return sum + abs_diff(a, b); }
FN uint __hp_amd_sad4(uint4 a, uint4 b, uint sum) { return sum + total(amd_sad(a, b, (uint4)0)); }
FN uint __hp_amd_msad(uint a, uint b, uint sum) { return sum + total(bytes(b) == 0 ? 0 : abs_diff(bytes(a), bytes(b))); }
FN uint __hp_amd_bfm(uint width, uint offset) { return ((1u << width) - 1) << offset; }
FN uint __hp_amd_pack(float4 v) { return word(convert_uint4(convert_uchar4_sat_rte(v))); }
FN float __hp_amd_unpack0(uint x) { return (int)bytes(x).x; }
FN float __hp_amd_unpack1(uint x) { return (int)bytes(x).y; }
FN float __hp_amd_unpack2(uint x) { return (int)bytes(x).z; }
FN float __hp_amd_unpack3(uint x) { return (int)bytes(x).w; }

#define FIELD(T)                                                                       \
    FN T __hp_amd_bfe(T x, uint offset, uint width) {                                  \
        offset &= 31;                                                                  \
        width = min(width & 31, 32 - offset);                                          \
        return width == 0 ? 0 : x << (32 - offset - width) >> (32 - width);            \
    }

FIELD(int)
FIELD(uint)

#define OF_THREE(T)                                                                    \
    FN T __hp_amd_min3(T a, T b, T c) { return min(min(a, b), c); }                    \
    FN T __hp_amd_max3(T a, T b, T c) { return max(max(a, b), c); }                    \
    FN T __hp_amd_median3(T a, T b, T c) { return max(min(a, b), min(max(a, b), c)); }

OF_THREE(int)
OF_THREE(uint)
OF_THREE(float)

#define ACCUMULATE(R, A, B, products)                                                  \
    FN R __hp_arm_dot_acc(A a, B b, R sum) { return (R)(sum + products); }             \
    FN R __hp_arm_dot_acc_sat(A a, B b, R sum) { return dot_acc_sat(a, b, sum); }      \
    FN R __hp_dot_acc_sat(A a, B b, R sum) { return convert_##R##_sat(sum + products); }

#define DOT(R, A, B)                                                                   \
    FN R __hp_dot(A a, B b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }  \
    FN R __hp_arm_dot(A a, B b) { return dot(a, b); }                                  \
    ACCUMULATE(R, A, B, (long)dot(a, b))

DOT(uint, uchar4, uchar4)
DOT(int, char4, char4)
DOT(int, uchar4, char4)
DOT(int, char4, uchar4)
ACCUMULATE(uint, ushort2, ushort2, (long)a.x * b.x + (long)a.y * b.y)
ACCUMULATE(int, short2, short2, (long)a.x * b.x + (long)a.y * b.y)

FN uint __hp_dot_4x8packed_uu_uint(uint a, uint b) { return dot(as_uchar4(a), as_uchar4(b)); }
FN int __hp_dot_4x8packed_ss_int(uint a, uint b) { return dot(as_char4(a), as_char4(b)); }
FN int __hp_dot_4x8packed_us_int(uint a, uint b) { return dot(as_uchar4(a), as_char4(b)); }
FN int __hp_dot_4x8packed_su_int(uint a, uint b) { return dot(as_char4(a), as_uchar4(b)); }
FN uint __hp_dot_acc_sat_4x8packed_uu_uint(uint a, uint b, uint sum) { return add_sat(dot_4x8packed_uu_uint(a, b), sum); }
FN int __hp_dot_acc_sat_4x8packed_ss_int(uint a, uint b, int sum) { return add_sat(dot_4x8packed_ss_int(a, b), sum); }
FN int __hp_dot_acc_sat_4x8packed_us_int(uint a, uint b, int sum) { return add_sat(dot_4x8packed_us_int(a, b), sum); }
FN int __hp_dot_acc_sat_4x8packed_su_int(uint a, uint b, int sum) { return add_sat(dot_4x8packed_su_int(a, b), sum); }
