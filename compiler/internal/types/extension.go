package types

import (
	"strings"

	"github.com/hpart/hpart/compiler/internal/syntax"
)

// This file describes the builtins of extensions, in the notation of form.go.

func subGroupBuiltin(_ *checker, b *Builtin) {
	is := func(kinds []Kind, forms ...string) { b.is(ClassSubGroup, kinds, forms...) }
	switch b.Name {
	case "get_sub_group_size", "get_max_sub_group_size", "get_num_sub_groups", "get_enqueued_num_sub_groups",
		"get_sub_group_id", "get_sub_group_local_id":
		is(fixed, "uint =")
	case "get_sub_group_eq_mask", "get_sub_group_ge_mask", "get_sub_group_gt_mask", "get_sub_group_le_mask", "get_sub_group_lt_mask":
		is(fixed, "uint4 =")
	case "intel_sub_group_shuffle_up", "intel_sub_group_shuffle_down":
		is(numbers, "T = T, T, uint")
		return
	}
	name, ok := strings.CutPrefix(strings.TrimPrefix(b.Name, "intel_"), "sub_group_")
	if !ok {
		return
	}
	name = strings.TrimPrefix(name, "non_uniform_")
	switch name {
	case "barrier":
		is(fixed, "void = cl_mem_fence_flags", "void = cl_mem_fence_flags, memory_scope")
	case "elect":
		is(fixed, "int =")
	case "all", "any":
		is(fixed, "int = int")
	case "all_equal":
		is(numbers, "int = T")
	case "broadcast_first":
		is(numbers, "T = T")
	case "broadcast", "shuffle", "shuffle_xor", "shuffle_up", "shuffle_down":
		is(numbers, "T = T, uint")
	case "rotate":
		is(numbers, "t = t, int")
	case "clustered_rotate":
		is(numbers, "t = t, int, uint")
	case "ballot":
		is(fixed, "uint4 = int")
	case "inverse_ballot":
		is(fixed, "int = uint4")
	case "ballot_bit_extract":
		is(fixed, "int = uint4, uint")
	case "ballot_bit_count", "ballot_inclusive_scan", "ballot_exclusive_scan", "ballot_find_lsb", "ballot_find_msb":
		is(fixed, "uint = uint4")
	default:
		if rest, clustered := strings.CutPrefix(name, "clustered_"); clustered && isCollective(rest) {
			is(numbers, "t = t, uint")
		} else if isCollective(name) {
			is(numbers, "t = t")
		} else {
			blockTransferBuiltin(b, name)
		}
	}
}

// blockTransferBuiltin describes intel_sub_group_block_read_us4 and the like.
func blockTransferBuiltin(b *Builtin, name string) {
	name, lanes := syntax.SplitLanes(name)
	kind := UInt
	for i, suffix := range []string{"_uc", "_us", "_ui", "_ul"} {
		if rest, ok := strings.CutSuffix(name, suffix); ok {
			name, kind = rest, integerOfSize(1<<i, false).Kind
		}
	}
	switch name {
	case "block_read":
		b.is(ClassSubGroup, []Kind{kind}, "V = r*t", "V = ?, int2")
		b.Lanes = lanes
	case "block_write":
		b.is(ClassSubGroup, []Kind{kind}, "void = w*t, V", "void = ?, int2, V")
		b.Lanes = lanes
	}
}

func vendorBuiltin(_ *checker, b *Builtin) {
	unsigned := ints32[1:]
	switch b.Name {
	case "amd_bitalign", "amd_bytealign", "amd_lerp", "amd_sad", "amd_sadhi", "amd_sadw", "amd_sadd", "amd_msad":
		b.is(ClassInteger, unsigned, "T = T, T, T")
	case "amd_bfm":
		b.is(ClassInteger, unsigned, "T = T, T")
	case "amd_bfe":
		b.is(ClassInteger, ints32, "T = T, U, U")
	case "amd_min3", "amd_max3", "amd_median3":
		b.is(ClassInteger, []Kind{Int, UInt, Float}, "T = T, T, T")
	case "amd_qsad", "amd_mqsad":
		b.is(ClassInteger, unsigned, "W = W, T, W")
	case "amd_sad4":
		b.is(ClassInteger, fixed, "uint = uint4, uint4, uint")
	case "amd_pack":
		b.is(ClassCommon, fixed, "uint = float4")
	case "amd_unpack0", "amd_unpack1", "amd_unpack2", "amd_unpack3":
		b.is(ClassCommon, unsigned, "F = T")
	case "arm_dot":
		b.is(ClassInteger, fixed, "uint = uchar4, uchar4", "int = char4, char4")
	case "arm_dot_acc", "arm_dot_acc_sat", "dot_acc_sat":
		b.is(ClassInteger, fixed, "uint = uchar4, uchar4, uint", "int = char4, char4, int", "int = uchar4, char4, int",
			"int = char4, uchar4, int", "uint = ushort2, ushort2, uint", "int = short2, short2, int")
	case "dot_4x8packed_uu_uint":
		b.is(ClassInteger, fixed, "uint = uint, uint")
	case "dot_4x8packed_ss_int", "dot_4x8packed_us_int", "dot_4x8packed_su_int":
		b.is(ClassInteger, fixed, "int = uint, uint")
	case "dot_acc_sat_4x8packed_uu_uint":
		b.is(ClassInteger, fixed, "uint = uint, uint, uint")
	case "dot_acc_sat_4x8packed_ss_int", "dot_acc_sat_4x8packed_us_int", "dot_acc_sat_4x8packed_su_int":
		b.is(ClassInteger, fixed, "int = uint, uint, int")
	}
}

// clangBuiltin describes the __builtin_ functions. Those on bits keep their
// names, because they differ from OpenCL's: __builtin_clz(0) is undefined.
func clangBuiltin(c *checker, b *Builtin) {
	name, ok := strings.CutPrefix(b.Name, "__builtin_")
	if !ok {
		for _, prefix := range []string{"__nvvm_", "__sync_", "__atomic_", "__c11_atomic_", "__opencl_atomic_"} {
			if strings.HasPrefix(b.Name, prefix) {
				b.is(ClassTarget, fixed, "int = ...")
			}
		}
		return
	}
	switch name {
	case "expect":
		b.is(ClassHint, fixed, "long = long, long")
	case "unpredictable":
		b.is(ClassHint, fixed, "long = long")
	case "expect_with_probability":
		b.is(ClassHint, fixed, "long = long, long, ?")
	case "assume":
		b.is(ClassHint, fixed, "void = bool")
	case "assume_aligned":
		b.is(ClassHint, fixed, "? = n*?, size_t, ...")
	case "unreachable":
		b.is(ClassHint, fixed, "void =")
	case "prefetch":
		b.is(ClassHint, fixed, "void = n*?, ...")
	case "memcpy", "memmove", "memcpy_inline":
		b.is(ClassMemory, fixed, "? = w*?, r*?, size_t")
	case "memset":
		b.is(ClassMemory, fixed, "? = w*?, int, size_t")
	case "trap", "debugtrap":
		b.is(ClassTarget, fixed, "void =")
	case "readcyclecounter":
		b.is(ClassTarget, fixed, "ulong =")
	case "printf":
		b.is(ClassPrintf, fixed, "int = r*char, ...")
	case "elementwise_min", "elementwise_max":
		b.is(ClassInteger, numbers, "T = T, T")
	case "elementwise_abs":
		b.is(ClassInteger, numbers, "T = T")
	case "elementwise_ceil", "elementwise_floor", "elementwise_trunc", "elementwise_roundeven":
		b.is(ClassMath, floats, "T = T")
	case "reduce_min", "reduce_max", "reduce_and", "reduce_or", "reduce_xor":
		b.is(ClassInteger, numbers, "t = T")
	case "abs":
		b.is(ClassInteger, fixed, "int = int")
	case "labs", "llabs":
		b.is(ClassInteger, fixed, "long = long")
	case "clz", "ctz", "popcount", "parity", "ffs", "clrsb":
		b.is(ClassInteger, fixed, "int = uint")
	case "clzl", "ctzl", "popcountl", "parityl", "ffsl", "clzll", "ctzll", "popcountll", "parityll", "ffsll":
		b.is(ClassInteger, fixed, "int = ulong")
	case "add_overflow", "sub_overflow", "mul_overflow", "sadd_overflow", "ssub_overflow", "smul_overflow",
		"uadd_overflow", "usub_overflow", "umul_overflow", "saddl_overflow", "ssubl_overflow", "smull_overflow",
		"uaddl_overflow", "usubl_overflow", "umull_overflow":
		b.is(ClassInteger, fixed, "bool = ?, ?, w*?")
	case "isnan", "isinf", "isfinite", "isnormal", "signbit", "isgreater", "isgreaterequal", "isless",
		"islessequal", "islessgreater", "isunordered":
		b.Name = name
		relationalBuiltin(c, b)
	case "load_half":
		b.is(ClassMath, fixed, "double = r*half")
	case "load_halff":
		b.is(ClassMath, fixed, "float = r*half")
	case "store_half", "store_halff":
		b.is(ClassMath, fixed, "void = ?, w*half")
	case "nontemporal_store":
		b.is(ClassTarget, fixed, "void = ?, w*?")
	case "nontemporal_load":
		b.is(ClassTarget, numbers, "T = r*T")
	default:
		sizedBitBuiltin(b, name)
		libmBuiltin(c, b, name)
		if target, _, _ := strings.Cut(name, "_"); target == "amdgcn" || target == "r600" || target == "ia32" {
			b.is(ClassTarget, fixed, "uint = ...")
		}
	}
}

// sizedBitBuiltin describes __builtin_bswap32 and the like.
func sizedBitBuiltin(b *Builtin, name string) {
	for i, width := range []string{"8", "16", "32", "64"} {
		kinds := []Kind{integerOfSize(1<<i, false).Kind}
		switch name {
		case "bswap" + width, "bitreverse" + width:
			b.is(ClassInteger, kinds, "t = t")
		case "rotateleft" + width, "rotateright" + width:
			b.is(ClassInteger, kinds, "t = t, t")
		}
	}
}

// libmBuiltin describes __builtin_sqrt, __builtin_sqrtf and the like: the
// scalar forms of OpenCL's function for one type.
func libmBuiltin(c *checker, b *Builtin, name string) {
	for i, suffix := range []string{"f16", "f", ""} {
		stem, ok := strings.CutSuffix(name, suffix)
		if stem == "nearbyint" {
			stem = "rint"
		}
		plain := Builtin{Name: stem}
		floatBuiltin(c, &plain)
		if ok && (plain.Class == ClassMath || plain.Class == ClassSpecial) {
			*b = plain
			b.forms = b.forms[:1]
			b.forms[0].kinds = floats[i : i+1]
			b.forms[0].lanes = scalarOnly
			return
		}
	}
}
