package types

import (
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/syntax"
)

// This file describes the standard builtins, in the notation of form.go.

var (
	fixed    = []Kind{Int} // for forms that do not mention T
	integers = []Kind{Char, UChar, Short, UShort, Int, UInt, Long, ULong}
	signed   = []Kind{Char, Short, Int, Long}
	ints32   = []Kind{Int, UInt}
	floats   = []Kind{Half, Float, Double}
	numbers  = []Kind{Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double}
	words    = []Kind{Int, UInt, Long, ULong, Half, Float, Double}

	scalarOnly = []int{1}
	upToFour   = []int{1, 2, 3, 4}
)

// builtin returns the builtin of that name, or nil.
func (c *checker) builtin(name string) *Builtin {
	b, known := c.builtins[name]
	if !known {
		b = c.describe(name)
		c.builtins[name] = b
	}
	return b
}

func (c *checker) describe(name string) *Builtin {
	b := &Builtin{Name: name}
	for _, family := range []func(*checker, *Builtin){
		workItemBuiltin, integerBuiltin, floatBuiltin, relationalBuiltin, conversionBuiltin, vectorMemoryBuiltin,
		atomicBuiltin, groupBuiltin, imageBuiltin, queueBuiltin, subGroupBuiltin, vendorBuiltin, clangBuiltin,
	} {
		family(c, b)
		if b.Class != 0 {
			return b
		}
	}
	return nil
}

// is gives b its class and adds forms for any number of lanes.
func (b *Builtin) is(class Class, kinds []Kind, forms ...string) {
	b.isFor(class, kinds, nil, forms...)
}

func (b *Builtin) isFor(class Class, kinds []Kind, lanes []int, forms ...string) {
	b.Class = class
	for _, text := range forms {
		f := parseForm(kinds, lanes, text)
		b.forms = append(b.forms, f)
		for i, p := range f.params {
			if p.effect != 0 {
				b.Effects = append(b.Effects, make([]Access, max(i+1-len(b.Effects), 0))...)
				b.Effects[i] |= p.effect
			}
		}
	}
}

func workItemBuiltin(_ *checker, b *Builtin) {
	switch b.Name {
	case "get_global_id", "get_global_size", "get_global_offset", "get_local_id", "get_local_size",
		"get_enqueued_local_size", "get_group_id", "get_num_groups":
		b.is(ClassWorkItem, fixed, "size_t = uint")
	case "get_global_linear_id", "get_local_linear_id":
		b.is(ClassWorkItem, fixed, "size_t =")
	case "get_work_dim":
		b.is(ClassWorkItem, fixed, "uint =")
	}
}

func integerBuiltin(_ *checker, b *Builtin) {
	switch b.Name {
	case "abs":
		b.is(ClassInteger, integers, "U = T")
	case "abs_diff":
		b.is(ClassInteger, integers, "U = T, T")
	case "clz", "ctz", "popcount", "bit_reverse":
		b.is(ClassInteger, integers, "T = T")
	case "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate":
		b.is(ClassInteger, integers, "T = T, T")
	case "mad_hi", "mad_sat":
		b.is(ClassInteger, integers, "T = T, T, T")
	case "mul24":
		b.is(ClassInteger, ints32, "T = T, T")
	case "mad24":
		b.is(ClassInteger, ints32, "T = T, T, T")
	case "upsample":
		b.is(ClassInteger, integers[:6], "W = T, U")
	case "min", "max":
		b.is(ClassInteger, numbers, "T = T, T", "T = T, t")
	case "clamp":
		b.is(ClassInteger, numbers, "T = T, T, T", "T = T, t, t")
	case "bitfield_insert":
		b.is(ClassInteger, integers, "T = T, T, uint, uint")
	case "bitfield_extract_signed":
		b.is(ClassInteger, integers, "S = T, uint, uint")
	case "bitfield_extract_unsigned":
		b.is(ClassInteger, integers, "U = T, uint, uint")
	}
}

// onFloats returns the descriptor for a call of b that yields t: min, max and
// clamp change class with their type.
func (b *Builtin) onFloats(t *Type) *Builtin {
	if b.Class != ClassInteger || !t.Scalar().IsFloat() {
		return b
	}
	return &Builtin{Name: b.Name, Class: ClassCommon}
}

func floatBuiltin(_ *checker, b *Builtin) {
	switch b.Name {
	case "acos", "acosh", "acospi", "asin", "asinh", "asinpi", "atan", "atanh", "atanpi", "cbrt", "cos", "cosh", "cospi",
		"erf", "erfc", "exp", "exp2", "exp10", "expm1", "lgamma", "log", "log2", "log10", "log1p", "rsqrt",
		"sin", "sinh", "sinpi", "sqrt", "tan", "tanh", "tanpi", "tgamma":
		b.is(ClassSpecial, floats, "T = T")
	case "atan2", "atan2pi", "hypot", "pow", "powr", "fmod", "remainder":
		b.is(ClassSpecial, floats, "T = T, T")
	case "pown", "rootn":
		b.is(ClassSpecial, floats, "T = T, I")
	case "sincos":
		b.is(ClassSpecial, floats, "T = T, w*T")
	case "lgamma_r":
		b.is(ClassSpecial, floats, "T = T, w*I")
	case "remquo":
		b.is(ClassSpecial, floats, "T = T, T, w*I")
	case "ceil", "fabs", "floor", "logb", "rint", "round", "trunc":
		b.is(ClassMath, floats, "T = T")
	case "copysign", "fdim", "maxmag", "minmag", "nextafter":
		b.is(ClassMath, floats, "T = T, T")
	case "fmin", "fmax":
		b.is(ClassMath, floats, "T = T, T", "T = T, t")
	case "fma", "mad":
		b.is(ClassMath, floats, "T = T, T, T")
	case "fract", "modf":
		b.is(ClassMath, floats, "T = T, w*T")
	case "frexp":
		b.is(ClassMath, floats, "T = T, w*I")
	case "ilogb":
		b.is(ClassMath, floats, "I = T")
	case "ldexp":
		b.is(ClassMath, floats, "T = T, I", "T = T, int")
	case "nan":
		b.is(ClassMath, floats, "T = U")
	case "degrees", "radians", "sign":
		b.is(ClassCommon, floats, "T = T")
	case "mix":
		b.is(ClassCommon, floats, "T = T, T, T", "T = T, T, t")
	case "step":
		b.is(ClassCommon, floats, "T = T, T", "T = t, T")
	case "smoothstep":
		b.is(ClassCommon, floats, "T = T, T, T", "T = t, t, T")
	case "dot":
		b.isFor(ClassGeometric, floats, upToFour, "t = T, T")
		b.is(ClassGeometric, fixed, "uint = uchar4, uchar4", "int = char4, char4", "int = uchar4, char4", "int = char4, uchar4")
	case "distance":
		b.isFor(ClassGeometric, floats, upToFour, "t = T, T")
	case "length":
		b.isFor(ClassGeometric, floats, upToFour, "t = T")
	case "normalize":
		b.isFor(ClassGeometric, floats, upToFour, "T = T")
	case "cross":
		b.isFor(ClassGeometric, floats, upToFour[2:], "T = T, T")
	case "fast_distance":
		b.isFor(ClassGeometric, floats[:2], upToFour, "t = T, T")
	case "fast_length":
		b.isFor(ClassGeometric, floats[:2], upToFour, "t = T")
	case "fast_normalize":
		b.isFor(ClassGeometric, floats[:2], upToFour, "T = T")
	}
	if prefix, stem, _ := strings.Cut(b.Name, "_"); prefix == "native" || prefix == "half" {
		switch stem {
		case "cos", "exp", "exp2", "exp10", "log", "log2", "log10", "recip", "rsqrt", "sin", "sqrt", "tan":
			b.is(ClassNative, fixed, "F = F")
		case "divide", "powr":
			b.is(ClassNative, fixed, "F = F, F")
		}
	}
}

func relationalBuiltin(_ *checker, b *Builtin) {
	switch b.Name {
	case "isfinite", "isinf", "isnan", "isnormal", "signbit":
		b.is(ClassRelational, floats, "R = T")
	case "isequal", "isnotequal", "isgreater", "isgreaterequal", "isless", "islessequal", "islessgreater",
		"isordered", "isunordered":
		b.is(ClassRelational, floats, "R = T, T")
	case "any", "all":
		b.is(ClassRelational, signed, "int = T")
	case "bitselect":
		b.is(ClassRelational, numbers, "T = T, T, T")
	case "select":
		b.is(ClassRelational, numbers, "T = T, T, S", "T = T, T, U")
	case "shuffle", "shuffle2":
		b.Class = ClassShuffle
	}
}

// cutRounding removes a suffix such as _rte from name.
func cutRounding(name string) (rest, mode string) {
	for _, mode := range []string{"rte", "rtz", "rtp", "rtn"} {
		if rest, ok := strings.CutSuffix(name, "_"+mode); ok {
			return rest, mode
		}
	}
	return name, ""
}

func conversionBuiltin(c *checker, b *Builtin) {
	switch prefix, rest, _ := strings.Cut(b.Name, "_"); prefix {
	case "as":
		if t := c.predeclaredType(rest); t != nil && t.Scalar().IsArithmetic() && !t.Atomic {
			b.Class, b.target = ClassAsType, t
		}
	case "convert":
		rest, rounding := cutRounding(rest)
		rest, saturate := strings.CutSuffix(rest, "_sat")
		if t := c.numericType(rest); t != nil && (!saturate || t.Scalar().IsInteger()) {
			b.Class = ClassConvert
			b.target = t
			b.Rounding = rounding
			b.Saturate = saturate
		}
	case "to":
		for _, space := range []Space{Private, Global, Local} {
			if rest == space.String() {
				b.Class = ClassAddressSpace
				b.target = c.inSpace(Basic(Void), space)
			}
		}
	case "get":
		if rest == "fence" {
			b.is(ClassAddressSpace, fixed, "cl_mem_fence_flags = n*?")
		}
	}
}

func vectorMemoryBuiltin(_ *checker, b *Builtin) {
	name, rounding := cutRounding(b.Name)
	stem, lanes := syntax.SplitLanes(name)
	switch {
	case stem == "vstore_half" || stem == "vstorea_half":
		b.is(ClassVStore, floats[1:], "void = V, size_t, w*half")
	case rounding != "":
		return
	case stem == "vload_half" || stem == "vloada_half":
		b.is(ClassVLoad, floats[1:2], "V = size_t, r*half")
	case stem == "vload":
		b.is(ClassVLoad, numbers, "V = size_t, r*t")
	case stem == "vstore":
		b.is(ClassVStore, numbers, "void = V, size_t, w*t")
	default:
		return
	}
	b.Lanes = lanes
	b.Step = lanes
	b.Rounding = rounding
	if lanes == 3 && strings.HasSuffix(stem, "a_half") {
		b.Step = 4
	}
}

// atomicNames is indexed by AtomicOp.
var atomicNames = []string{"", "add", "sub", "inc", "dec", "min", "max", "and", "or", "xor", "xchg", "cmpxchg"}

func atomicBuiltin(_ *checker, b *Builtin) {
	prefix, name, _ := strings.Cut(b.Name, "_")
	if prefix != "atomic" && prefix != "atom" {
		return
	}
	if op := slices.Index(atomicNames, name); op > 0 {
		b.Atomic = AtomicOp(op)
		kinds, text := words[:4], "t = m*t, t"
		switch b.Atomic {
		case AtomicInc, AtomicDec:
			text = "t = m*t"
		case AtomicCmpXchg:
			text = "t = m*t, t, t"
		case AtomicXchg:
			kinds = []Kind{Int, UInt, Long, ULong, Float}
		}
		b.is(ClassAtomic, kinds, text)
	} else if prefix == "atomic" {
		c11AtomicBuiltin(b, name)
	}
}

func c11AtomicBuiltin(b *Builtin, name string) {
	name, explicit := strings.CutSuffix(name, "_explicit")
	kinds, text, orders := words, "", ", memory_order"
	switch name {
	case "init", "store":
		b.Atomic, text = AtomicStore, "void = w*A, t"
	case "load":
		b.Atomic, text = AtomicLoad, "t = r*A"
	case "exchange":
		b.Atomic, text = AtomicXchg, "t = m*A, t"
	case "compare_exchange_strong", "compare_exchange_weak":
		b.Atomic = AtomicCmpXchg
		text = "bool = m*A, m*t, t"
		orders = orders + orders
	case "flag_test_and_set":
		b.Atomic = AtomicXchg
		text = "bool = m*A"
		kinds = fixed
	case "flag_clear":
		b.Atomic = AtomicStore
		text = "void = w*A"
		kinds = fixed
	case "fetch_add", "fetch_sub", "fetch_min", "fetch_max":
		b.Atomic = AtomicOp(slices.Index(atomicNames, name[len("fetch_"):]))
		text = "t = m*A, t"
	case "fetch_and", "fetch_or", "fetch_xor":
		b.Atomic = AtomicOp(slices.Index(atomicNames, name[len("fetch_"):]))
		text = "t = m*A, t"
		kinds = words[:4]
	default:
		return
	}
	if explicit {
		b.is(ClassAtomic, kinds, text+orders, text+orders+", memory_scope")
	} else {
		b.is(ClassAtomic, kinds, text)
	}
}

// isCollective reports whether name is a reduction or scan, such as "scan_inclusive_add".
func isCollective(name string) bool {
	for _, prefix := range []string{"reduce_", "scan_inclusive_", "scan_exclusive_"} {
		if op, ok := strings.CutPrefix(name, prefix); ok {
			op = strings.TrimPrefix(op, "logical_")
			return slices.Contains([]string{"add", "mul", "min", "max", "and", "or", "xor"}, op)
		}
	}
	return false
}

func groupBuiltin(_ *checker, b *Builtin) {
	switch b.Name {
	case "barrier":
		b.is(ClassBarrier, fixed, "void = cl_mem_fence_flags")
	case "work_group_barrier":
		b.is(ClassBarrier, fixed, "void = cl_mem_fence_flags", "void = cl_mem_fence_flags, memory_scope")
	case "mem_fence", "read_mem_fence", "write_mem_fence":
		b.is(ClassFence, fixed, "void = cl_mem_fence_flags")
	case "atomic_work_item_fence":
		b.is(ClassFence, fixed, "void = cl_mem_fence_flags, memory_order, memory_scope")
	case "wait_group_events":
		b.is(ClassFence, fixed, "void = int, r*event_t")
	case "async_work_group_copy":
		b.is(ClassAsyncCopy, numbers, "event_t = w*T@l, r*T@g, size_t, event_t", "event_t = w*T@g, r*T@l, size_t, event_t")
	case "async_work_group_strided_copy":
		b.Strided = true
		b.is(ClassAsyncCopy, numbers, "event_t = w*T@l, r*T@g, size_t, size_t, event_t", "event_t = w*T@g, r*T@l, size_t, size_t, event_t")
	case "prefetch":
		b.is(ClassPrefetch, fixed, "void = n*?@g, size_t")
	case "printf":
		b.is(ClassPrintf, fixed, "int = r*char, ...")
	case "work_group_all", "work_group_any":
		b.is(ClassWorkGroup, fixed, "int = int")
	case "work_group_broadcast":
		b.is(ClassWorkGroup, words, "t = t, size_t", "t = t, size_t, size_t", "t = t, size_t, size_t, size_t")
	default:
		if name, ok := strings.CutPrefix(b.Name, "work_group_"); ok && isCollective(name) {
			b.is(ClassWorkGroup, words, "t = t")
		}
	}
}

func imageBuiltin(c *checker, b *Builtin) {
	switch b.Name {
	case "get_image_width", "get_image_height", "get_image_depth", "get_image_channel_data_type",
		"get_image_channel_order", "get_image_num_mip_levels", "get_image_num_samples":
		b.Class = ClassImageQuery
		b.target = Basic(Int)
	case "get_image_array_size":
		b.Class = ClassImageQuery
		b.target = Basic(ULong)
	case "get_image_dim":
		b.Class = ClassImageQuery
	}
	verb, suffix, _ := strings.Cut(b.Name, "_image")
	if i := slices.Index([]string{"f", "h", "i", "ui"}, suffix); i >= 0 {
		pixel := c.vector([]Kind{Float, Half, Int, UInt}[i], 4)
		switch verb {
		case "read":
			b.Class = ClassImageRead
			b.Effects = []Access{Read}
			b.target = pixel
		case "write":
			b.Class = ClassImageWrite
			b.Effects = []Access{Write}
			b.target = pixel
		}
	}
}

// queueBuiltin describes pipes and device-side enqueue. A kernel that uses them
// runs on one device, so their arguments are left to its compiler.
func queueBuiltin(_ *checker, b *Builtin) {
	name := strings.TrimPrefix(strings.TrimPrefix(b.Name, "work_group_"), "sub_group_")
	switch name {
	case "reserve_read_pipe", "reserve_write_pipe":
		b.is(ClassPipe, fixed, "reserve_id_t = ?, uint")
	case "commit_read_pipe", "commit_write_pipe":
		b.is(ClassPipe, fixed, "void = ?, reserve_id_t")
	}
	switch b.Name {
	case "read_pipe":
		b.is(ClassPipe, fixed, "int = ?, w*?", "int = ?, reserve_id_t, uint, w*?")
	case "write_pipe":
		b.is(ClassPipe, fixed, "int = ?, r*?", "int = ?, reserve_id_t, uint, r*?")
	case "get_pipe_num_packets", "get_pipe_max_packets":
		b.is(ClassPipe, fixed, "uint = ?")
	case "is_valid_reserve_id":
		b.is(ClassPipe, fixed, "bool = reserve_id_t")
	case "enqueue_kernel":
		b.is(ClassEnqueue, fixed, "int = queue_t, int, ndrange_t, ?, ...")
	case "enqueue_marker":
		b.is(ClassEnqueue, fixed, "int = queue_t, uint, ?, ?")
	case "get_kernel_work_group_size", "get_kernel_preferred_work_group_size_multiple",
		"get_kernel_sub_group_count_for_ndrange", "get_kernel_max_sub_group_size_for_ndrange":
		b.is(ClassEnqueue, fixed, "uint = ?, ...")
	case "get_default_queue":
		b.is(ClassEnqueue, fixed, "queue_t =")
	case "ndrange_1D", "ndrange_2D", "ndrange_3D":
		b.is(ClassEnqueue, fixed, "ndrange_t = ?", "ndrange_t = ?, ?", "ndrange_t = ?, ?, ?")
	case "create_user_event":
		b.is(ClassEnqueue, fixed, "clk_event_t =")
	case "retain_event", "release_event":
		b.is(ClassEnqueue, fixed, "void = clk_event_t")
	case "is_valid_event":
		b.is(ClassEnqueue, fixed, "bool = clk_event_t")
	case "set_user_event_status":
		b.is(ClassEnqueue, fixed, "void = clk_event_t, int")
	case "capture_event_profiling_info":
		b.is(ClassEnqueue, fixed, "void = clk_event_t, int, w*?")
	}
}
