package preprocess

// Predefined macros come in three sorts.
//
// Fixed ones hold on every device that hpart takes, or follow from the build
// options, and expand as usual. Standard constants are the same on every device,
// which defines them itself: they stay in the text as identifiers. The macros that
// differ between devices are in device.go.

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hpart/hpart/compiler/internal/token"
)

// Lists of macros, each written NAME or NAME=body, with ~ for a blank.
const (
	// The OpenCL compilers of CPU and GPU vendors alike are built on clang.
	compilerMacros = `__STDC__=1 __STDC_VERSION__=199901L __STDC_HOSTED__=1 __STRICT_ANSI__=1
		__clang__=1 __clang_major__=14 __clang_minor__=0 __clang_patchlevel__=0 __llvm__=1 __TIME__="00:00:00" __DATE__="Jan~~1~1970"
		__ATOMIC_RELAXED=0 __ATOMIC_CONSUME=1 __ATOMIC_ACQUIRE=2 __ATOMIC_RELEASE=3 __ATOMIC_ACQ_REL=4 __ATOMIC_SEQ_CST=5`

	// The runtime takes only little-endian devices with addresses of 64 bits.
	targetMacros = `__LP64__=1 _LP64=1 __ENDIAN_LITTLE__=1 __LITTLE_ENDIAN__=1 __BYTE_ORDER__=1234
		__ORDER_LITTLE_ENDIAN__=1234 __ORDER_BIG_ENDIAN__=4321 __ORDER_PDP_ENDIAN__=3412
		__SIZEOF_POINTER__=8 __SIZEOF_SIZE_T__=8 __SIZEOF_PTRDIFF_T__=8
		__POINTER_WIDTH__=64 __SIZE_WIDTH__=64 __PTRDIFF_WIDTH__=64 __INTPTR_WIDTH__=64 __UINTPTR_WIDTH__=64
		__SIZE_TYPE__=long~unsigned~int __UINTPTR_TYPE__=long~unsigned~int __PTRDIFF_TYPE__=long~int __INTPTR_TYPE__=long~int
		__SIZE_MAX__=18446744073709551615UL __UINTPTR_MAX__=18446744073709551615UL
		__PTRDIFF_MAX__=9223372036854775807L __INTPTR_MAX__=9223372036854775807L`

	// OpenCL C fixes the types.
	typeMacros = `__CHAR_BIT__=8 __SCHAR_MAX__=127 __SHRT_MAX__=32767 __INT_MAX__=2147483647 __LONG_MAX__=9223372036854775807L
		__SIZEOF_SHORT__=2 __SIZEOF_INT__=4 __SIZEOF_LONG__=8 __SIZEOF_FLOAT__=4 __SIZEOF_DOUBLE__=8
		__BOOL_WIDTH__=8 __SHRT_WIDTH__=16 __INT_WIDTH__=32 __LONG_WIDTH__=64
		__INT8_TYPE__=signed~char __INT16_TYPE__=short __INT32_TYPE__=int __INT64_TYPE__=long~int
		__UINT8_TYPE__=unsigned~char __UINT16_TYPE__=unsigned~short __UINT32_TYPE__=unsigned~int __UINT64_TYPE__=long~unsigned~int
		__INT8_MAX__=127 __INT16_MAX__=32767 __INT32_MAX__=2147483647 __INT64_MAX__=9223372036854775807L
		__UINT8_MAX__=255 __UINT16_MAX__=65535 __UINT32_MAX__=4294967295U __UINT64_MAX__=18446744073709551615UL
		__FLT_RADIX__=2 __FLT_EVAL_METHOD__=0 __FLT_DIG__=6 __FLT_MANT_DIG__=24 __DBL_DIG__=15 __DBL_MANT_DIG__=53
		__FLT_MAX_EXP__=128 __FLT_MIN_EXP__=(-125) __FLT_MAX_10_EXP__=38 __FLT_MIN_10_EXP__=(-37)
		__DBL_MAX_EXP__=1024 __DBL_MIN_EXP__=(-1021) __DBL_MAX_10_EXP__=308 __DBL_MIN_10_EXP__=(-307)
		__FLT_MAX__=3.40282347e+38F __FLT_MIN__=1.17549435e-38F __FLT_EPSILON__=1.19209290e-7F __FLT_DENORM_MIN__=1.40129846e-45F
		__DBL_MAX__=1.7976931348623157e+308 __DBL_MIN__=2.2250738585072014e-308 __DBL_EPSILON__=2.2204460492503131e-16
		__DBL_DENORM_MIN__=4.9406564584124654e-324
		__FLT_HAS_INFINITY__=1 __FLT_HAS_QUIET_NAN__=1 __DBL_HAS_INFINITY__=1 __DBL_HAS_QUIET_NAN__=1`

	// These extensions are part of OpenCL since 1.1, and the hidden arguments are longs.
	coreFeatures = `cl_khr_byte_addressable_store=1 cl_khr_int64=1 __opencl_c_int64=1
		cl_khr_global_int32_base_atomics=1 cl_khr_global_int32_extended_atomics=1
		cl_khr_local_int32_base_atomics=1 cl_khr_local_int32_extended_atomics=1`

	// A constant without a body has no integer value that #if could use.
	standardConstants = `CL_VERSION_1_0=100 CL_VERSION_1_1=110 CL_VERSION_1_2=120 CL_VERSION_2_0=200 CL_VERSION_3_0=300
		CHAR_BIT=8 CHAR_MAX=127 CHAR_MIN=(-128) SCHAR_MAX=127 SCHAR_MIN=(-128) UCHAR_MAX=255
		SHRT_MAX=32767 SHRT_MIN=(-32768) USHRT_MAX=65535 INT_MAX=2147483647 INT_MIN=(-2147483647-1) UINT_MAX=0xffffffff
		LONG_MAX=0x7fffffffffffffffL LONG_MIN=(-0x7fffffffffffffffL-1) ULONG_MAX=0xffffffffffffffffUL
		FLT_DIG=6 FLT_MANT_DIG=24 FLT_MAX_10_EXP=38 FLT_MAX_EXP=128 FLT_MIN_10_EXP=(-37) FLT_MIN_EXP=(-125) FLT_RADIX=2
		FLT_MAX FLT_MIN FLT_EPSILON MAXFLOAT HUGE_VALF INFINITY NAN NULL FP_ILOGB0 FP_ILOGBNAN
		M_E_F M_LOG2E_F M_LOG10E_F M_LN2_F M_LN10_F M_PI_F M_PI_2_F M_PI_4_F M_1_PI_F M_2_PI_F M_2_SQRTPI_F M_SQRT2_F M_SQRT1_2_F
		CLK_LOCAL_MEM_FENCE=1 CLK_GLOBAL_MEM_FENCE=2 CLK_NORMALIZED_COORDS_FALSE=0 CLK_NORMALIZED_COORDS_TRUE=1
		CLK_ADDRESS_NONE=0 CLK_ADDRESS_CLAMP_TO_EDGE=2 CLK_ADDRESS_CLAMP=4 CLK_ADDRESS_REPEAT=6 CLK_ADDRESS_MIRRORED_REPEAT=8
		CLK_FILTER_NEAREST=0x10 CLK_FILTER_LINEAR=0x20
		CLK_R=0x10B0 CLK_A=0x10B1 CLK_RG=0x10B2 CLK_RA=0x10B3 CLK_RGB=0x10B4 CLK_RGBA=0x10B5 CLK_BGRA=0x10B6 CLK_ARGB=0x10B7
		CLK_INTENSITY=0x10B8 CLK_LUMINANCE=0x10B9 CLK_Rx=0x10BA CLK_RGx=0x10BB CLK_RGBx=0x10BC CLK_DEPTH=0x10BD CLK_DEPTH_STENCIL=0x10BE
		CLK_SNORM_INT8=0x10D0 CLK_SNORM_INT16=0x10D1 CLK_UNORM_INT8=0x10D2 CLK_UNORM_INT16=0x10D3 CLK_UNORM_SHORT_565=0x10D4
		CLK_UNORM_SHORT_555=0x10D5 CLK_UNORM_INT_101010=0x10D6 CLK_SIGNED_INT8=0x10D7 CLK_SIGNED_INT16=0x10D8 CLK_SIGNED_INT32=0x10D9
		CLK_UNSIGNED_INT8=0x10DA CLK_UNSIGNED_INT16=0x10DB CLK_UNSIGNED_INT32=0x10DC CLK_HALF_FLOAT=0x10DD CLK_FLOAT=0x10DE
		CLK_UNORM_INT24=0x10DF`

	standardConstants20 = `CLK_IMAGE_MEM_FENCE=4 CLK_sRGB=0x10BF CLK_sRGBx=0x10C0 CLK_sRGBA=0x10C1 CLK_sBGRA=0x10C2 CLK_ABGR=0x10C3
		CLK_SUCCESS=0 CLK_NULL_EVENT CLK_NULL_QUEUE CLK_NULL_RESERVE_ID ATOMIC_FLAG_INIT ATOMIC_VAR_INIT`

	// These exist where cl_khr_fp64 does.
	doubleConstants = `DBL_DIG=15 DBL_MANT_DIG=53 DBL_MAX_10_EXP=308 DBL_MAX_EXP=1024 DBL_MIN_10_EXP=(-307) DBL_MIN_EXP=(-1021)
		DBL_RADIX=2 DBL_MAX DBL_MIN DBL_EPSILON HUGE_VAL
		M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_2_SQRTPI M_SQRT2 M_SQRT1_2`

	// Features are optional from OpenCL C 3.0 on; before, the version implies them.
	features20 = `__opencl_c_images=1 __opencl_c_read_write_images=1 __opencl_c_generic_address_space=1 __opencl_c_pipes=1
		__opencl_c_device_enqueue=1 __opencl_c_program_scope_global_variables=1 __opencl_c_work_group_collective_functions=1
		__opencl_c_atomic_order_acq_rel=1 __opencl_c_atomic_order_seq_cst=1 __opencl_c_atomic_scope_device=1
		__opencl_c_atomic_scope_all_devices=1`

	computedMacros = `__LINE__ __FILE__ __FILE_NAME__ __BASE_FILE__ __COUNTER__ __INCLUDE_LEVEL__`
	queryMacros    = `__has_include __has_include_next __has_attribute __has_builtin __has_feature __has_extension
		__has_c_attribute __has_declspec_attribute __has_warning __is_identifier`
)

const kernelExec = "kernel_exec(X, type) __kernel __attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(type)))"

// What the queries answer yes to. A no is always safe: the source then takes
// its portable path.
var knownToQuery = map[string][]string{
	"__has_attribute": strings.Fields(`aligned always_inline const endian ext_vector_type noinline nosvm opencl_unroll_hint
		overloadable packed pure reqd_work_group_size unused used vec_type_hint work_group_size_hint`),
	"__has_feature":   {"attribute_overloadable", "attribute_ext_vector_type"},
	"__has_extension": {"attribute_overloadable", "attribute_ext_vector_type"},
}

func (p *preprocessor) predefine() {
	version := p.cfg.Version
	for _, list := range []string{compilerMacros, targetMacros, typeMacros, coreFeatures} {
		p.predefineAll(objectLike, list)
	}
	p.predefineAll(objectLike, "__OPENCL_C_VERSION__="+strconv.Itoa(version))
	relaxed := slices.Contains(p.cfg.Options, "-cl-fast-relaxed-math")
	if relaxed {
		p.predefineAll(objectLike, "__FAST_RELAXED_MATH__=1")
	}
	finite := relaxed || slices.Contains(p.cfg.Options, "-cl-finite-math-only")
	p.predefineAll(objectLike, "__FINITE_MATH_ONLY__="+strconv.Itoa(toInt(finite)))
	p.predefineAll(constant, standardConstants)
	p.predefineAll(computed, computedMacros)
	p.predefineAll(query, queryMacros)
	if version >= 200 {
		p.predefineAll(constant, standardConstants20)
	}
	if version == 200 {
		p.predefineAll(objectLike, features20)
	}
	p.predefineDevice()
	for _, text := range []string{kernelExec, "__" + kernelExec} {
		p.define(&lexer{source: &source{text: text}, p: p, midLine: true, inDirective: true})
	}
}

func (p *preprocessor) predefineAll(kind macroKind, list string) []*macro {
	var all []*macro
	for entry := range strings.FieldsSeq(list) {
		name, body, _ := strings.Cut(entry, "=")
		m := &macro{kind: kind, id: p.files.DefineMacro(name, 0), body: p.tokenize(strings.ReplaceAll(body, "~", " "), 0)}
		id := p.intern(name)
		p.symbols.all[id].macro = m
		all = append(all, m)
	}
	return all
}

// expandPredefined handles the use of a macro that is not of the user's kinds.
// It returns the token that stands for it, or false if it pushed a replacement.
func (p *preprocessor) expandPredefined(m *macro, name pptoken) (pptoken, bool) {
	switch {
	case m.kind == computed:
		return p.compute(name), true
	case m.kind == query:
		return p.synthesize(token.Number, strconv.Itoa(toInt(p.answer(name))), name), true
	case m.kind == constant && p.inIf && len(m.body) > 0:
	case m.kind == constant:
		name.flags |= overdue
		return name, true
	case p.inIf: // a condition finds out for itself what it depends on
		return name, true
	case m.needs == "":
		p.assumeVersion(p.cfg.Device.Version, name.pos)
	default:
		p.assume(m.needs, name.pos)
	}
	p.pushObject(m, name)
	return pptoken{}, false
}

func (p *preprocessor) compute(name pptoken) pptoken {
	// Inside a macro, the line is the one on which its call ends.
	pos := name.pos
	if p.files.Site(pos) != pos {
		pos = p.lex.pos(p.lex.offset)
	}
	p.spend(name.pos, costOperator)
	number, file := p.files.Locate(pos).Line, ""
	switch p.text(name) {
	case "__COUNTER__":
		number = p.counter
		p.counter++
	case "__INCLUDE_LEVEL__":
		number = p.lex.depth
	case "__BASE_FILE__":
		file = p.cfg.Path
	case "__FILE__", "__FILE_NAME__":
		file = p.files.Locate(pos).File
	}
	if !strings.Contains(p.text(name), "FILE") {
		return p.synthesize(token.Number, strconv.Itoa(number), name)
	}
	// The base name keeps the output the same wherever the compiler is run.
	quoted := strings.ReplaceAll(escaper.Replace(filepath.Base(file)), "\n", `\n`)
	return p.synthesize(token.String, fmt.Sprintf(`"%s"`, quoted), name)
}

// answer reads the operand of __has_include or one of its relatives.
func (p *preprocessor) answer(name pptoken) bool {
	word := p.text(name)
	if !p.atParen() {
		p.errorf(name.pos, "%s needs an operand in parentheses", word)
		return false
	}
	c := call{macro: &macro{params: []symbolID{symVarArgs}, variadic: true}, first: len(p.args)}
	p.readArguments(&c, name)
	p.args = p.args[:c.first]
	p.spend(name.pos, costOperator)
	if !strings.HasPrefix(word, "__has_include") {
		operand := strings.Trim(p.spell(c.tokens, spellAsWritten), "_")
		return word == "__is_identifier" || slices.Contains(knownToQuery[word], operand)
	}
	h, ok := p.computedHeader(c.tokens)
	if !ok {
		h, ok = p.computedHeader(p.expandLine(c.tokens))
	}
	if !ok {
		p.errorf(name.pos, `%s takes "FILENAME" or <FILENAME>`, word)
		return false
	}
	src, _ := p.find(h, word == "__has_include_next")
	return src != nil
}

func toInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

func itoa(n int64) string { return strconv.FormatInt(n, 10) }
