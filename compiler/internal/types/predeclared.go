package types

import (
	"math"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/syntax"
)

// What a device's headers declare is looked up here on demand, so that a
// compilation pays only for the names that it uses.

var imageTypes = [...]ImageType{
	{Name: "image1d_t", Dims: 1},
	{Name: "image1d_array_t", Dims: 1, Array: true},
	{Name: "image1d_buffer_t", Dims: 1, Buffer: true},
	{Name: "image2d_t", Dims: 2},
	{Name: "image2d_array_t", Dims: 2, Array: true},
	{Name: "image2d_depth_t", Dims: 2, Depth: true},
	{Name: "image2d_array_depth_t", Dims: 2, Array: true, Depth: true},
	{Name: "image2d_msaa_t", Dims: 2, MSAA: true},
	{Name: "image2d_array_msaa_t", Dims: 2, Array: true, MSAA: true},
	{Name: "image2d_msaa_depth_t", Dims: 2, MSAA: true, Depth: true},
	{Name: "image2d_array_msaa_depth_t", Dims: 2, Array: true, MSAA: true, Depth: true},
	{Name: "image3d_t", Dims: 3},
}

// vector returns the type with so many lanes of kind k; with one, the scalar.
func (c *checker) vector(k Kind, lanes int) *Type {
	if lanes == 1 || lanes > 16 {
		return vectorOf(Basic(k), lanes)
	}
	if c.vectors[k][lanes] == nil {
		c.vectors[k][lanes] = vectorOf(Basic(k), lanes)
	}
	return c.vectors[k][lanes]
}

// numericType returns the scalar or vector type of that name, or nil.
func (c *checker) numericType(name string) *Type {
	stem, lanes := syntax.SplitLanes(name)
	if k := slices.Index(basicNames[:], stem); k >= int(Char) {
		return c.vector(Kind(k), lanes)
	}
	return nil
}

// predeclaredType returns the type of that name, or nil.
func (c *checker) predeclaredType(name string) *Type {
	t, known := c.predeclared[name]
	if !known && syntax.IsPredeclaredType(name) {
		t = c.makePredeclared(name)
		c.predeclared[name] = t
	}
	return t
}

func (c *checker) makePredeclared(name string) *Type {
	if t := c.numericType(name); t != nil {
		return t
	}
	for i := range imageTypes {
		if imageTypes[i].Name == name {
			return &Type{Kind: Image, Image: &imageTypes[i], Access: Read}
		}
	}
	t := &Type{Kind: Opaque, Name: name}
	switch name {
	case "size_t", "uintptr_t":
		t.Kind, t.sized = ULong, name
	case "ptrdiff_t", "intptr_t":
		t.Kind, t.sized = Long, name
	case "cl_mem_fence_flags", "memory_scope", "memory_order":
		t.Kind = UInt
	case "kernel_enqueue_flags_t", "clk_profiling_info":
		t.Kind = Int
	case "sampler_t":
		t.Kind = Sampler
	case "event_t":
		t.Kind = Event
	case "atomic_flag":
		t.Kind, t.Atomic = Int, true
	default:
		if plain, ok := strings.CutPrefix(name, "atomic_"); ok {
			t.Kind = c.makePredeclared(plain).Kind
			t.Atomic = true
		}
	}
	return t
}

// predeclaredValue returns the value of a standard constant, or nil.
func (c *checker) predeclaredValue(name string, at Span) Expr {
	integer := func(k Kind, v int64) Expr { return &IntConst{expr{at, Basic(k)}, v} }
	switch name {
	case "true", "false":
		return integer(Bool, bit(name == "true"))
	case "NULL":
		return c.convertAt(at, integer(Int, 0), c.declaredPointerTo(Basic(Void)))
	case "CLK_NULL_EVENT":
		return c.convertAt(at, integer(Int, 0), c.predeclaredType("clk_event_t"))
	case "CLK_NULL_RESERVE_ID":
		return c.convertAt(at, integer(Int, 0), c.predeclaredType("reserve_id_t"))
	case "__func__", "__FUNCTION__", "__PRETTY_FUNCTION__":
		return c.stringOf(at, c.fn.Name)
	}
	for _, k := range integerConstants {
		if k.name == name {
			return integer(k.kind, k.value)
		}
	}
	for _, run := range constantRuns {
		if i := slices.Index(run.names, name); i >= 0 {
			return integer(Int, run.first+int64(i)*run.step)
		}
	}
	if kind, v := floatConstant(name); kind != Invalid {
		return &FloatConst{expr{at, Basic(kind)}, round(v, Basic(kind))}
	}
	return nil
}

var integerConstants = [...]struct {
	name  string
	kind  Kind
	value int64
}{
	{"CLK_LOCAL_MEM_FENCE", Int, 1}, {"CLK_GLOBAL_MEM_FENCE", Int, 2}, {"CLK_IMAGE_MEM_FENCE", Int, 4},
	{"CHAR_BIT", Int, 8}, {"CHAR_MIN", Int, math.MinInt8}, {"CHAR_MAX", Int, math.MaxInt8},
	{"SCHAR_MIN", Int, math.MinInt8}, {"SCHAR_MAX", Int, math.MaxInt8}, {"UCHAR_MAX", Int, math.MaxUint8},
	{"SHRT_MIN", Int, math.MinInt16}, {"SHRT_MAX", Int, math.MaxInt16}, {"USHRT_MAX", Int, math.MaxUint16},
	{"INT_MIN", Int, math.MinInt32}, {"INT_MAX", Int, math.MaxInt32}, {"UINT_MAX", UInt, math.MaxUint32},
	{"LONG_MIN", Long, math.MinInt64}, {"LONG_MAX", Long, math.MaxInt64}, {"ULONG_MAX", ULong, -1},
	{"FP_ILOGB0", Int, math.MinInt32}, {"FP_ILOGBNAN", Int, math.MaxInt32},
	{"HALF_DIG", Int, 3}, {"HALF_MANT_DIG", Int, 11}, {"HALF_RADIX", Int, 2},
	{"HALF_MIN_EXP", Int, -13}, {"HALF_MAX_EXP", Int, 16}, {"HALF_MIN_10_EXP", Int, -4}, {"HALF_MAX_10_EXP", Int, 4},
	{"FLT_DIG", Int, 6}, {"FLT_MANT_DIG", Int, 24}, {"FLT_RADIX", Int, 2},
	{"FLT_MIN_EXP", Int, -125}, {"FLT_MAX_EXP", Int, 128}, {"FLT_MIN_10_EXP", Int, -37}, {"FLT_MAX_10_EXP", Int, 38},
	{"DBL_DIG", Int, 15}, {"DBL_MANT_DIG", Int, 53}, {"DBL_RADIX", Int, 2},
	{"DBL_MIN_EXP", Int, -1021}, {"DBL_MAX_EXP", Int, 1024}, {"DBL_MIN_10_EXP", Int, -307}, {"DBL_MAX_10_EXP", Int, 308},
	{"CL_VERSION_1_0", Int, 100}, {"CL_VERSION_1_1", Int, 110}, {"CL_VERSION_1_2", Int, 120},
	{"CL_VERSION_2_0", Int, 200}, {"CL_VERSION_3_0", Int, 300},
	{"CLK_SUCCESS", Int, 0}, {"CLK_OUT_OF_RESOURCES", Int, -5}, {"CLK_INVALID_ARG_SIZE", Int, -51},
	{"CLK_INVALID_EVENT_WAIT_LIST", Int, -57}, {"CLK_EVENT_ALLOCATION_FAILURE", Int, -100},
	{"CLK_ENQUEUE_FAILURE", Int, -101}, {"CLK_INVALID_QUEUE", Int, -102}, {"CLK_INVALID_NDRANGE", Int, -160},
	{"CLK_DEVICE_QUEUE_FULL", Int, -161}, {"CLK_NULL_QUEUE", Int, 0}, {"CLK_PROFILING_COMMAND_EXEC_TIME", Int, 1},
	{"MAX_WORK_DIM", Int, 3}, {"ATOMIC_FLAG_INIT", Int, 0},
	{"memory_order_relaxed", Int, 0}, {"memory_scope_all_devices", Int, 3},
}

// constantRuns are int constants with evenly spaced values.
var constantRuns = [...]struct {
	first, step int64
	names       []string
}{
	{0, 2, []string{"CLK_ADDRESS_NONE", "CLK_ADDRESS_CLAMP_TO_EDGE", "CLK_ADDRESS_CLAMP", "CLK_ADDRESS_REPEAT", "CLK_ADDRESS_MIRRORED_REPEAT"}},
	{0, 1, []string{"CLK_NORMALIZED_COORDS_FALSE", "CLK_NORMALIZED_COORDS_TRUE"}},
	{0x10, 0x10, []string{"CLK_FILTER_NEAREST", "CLK_FILTER_LINEAR"}},
	{0x10B0, 1, []string{
		"CLK_R", "CLK_A", "CLK_RG", "CLK_RA", "CLK_RGB", "CLK_RGBA", "CLK_BGRA", "CLK_ARGB", "CLK_INTENSITY", "CLK_LUMINANCE",
		"CLK_Rx", "CLK_RGx", "CLK_RGBx", "CLK_DEPTH", "CLK_DEPTH_STENCIL", "CLK_sRGB", "CLK_sRGBx", "CLK_sRGBA", "CLK_sBGRA", "CLK_ABGR",
	}},
	{0x10D0, 1, []string{
		"CLK_SNORM_INT8", "CLK_SNORM_INT16", "CLK_UNORM_INT8", "CLK_UNORM_INT16", "CLK_UNORM_SHORT_565", "CLK_UNORM_SHORT_555",
		"CLK_UNORM_INT_101010", "CLK_SIGNED_INT8", "CLK_SIGNED_INT16", "CLK_SIGNED_INT32", "CLK_UNSIGNED_INT8",
		"CLK_UNSIGNED_INT16", "CLK_UNSIGNED_INT32", "CLK_HALF_FLOAT", "CLK_FLOAT", "CLK_UNORM_INT24",
	}},
	{0, 1, []string{"CL_COMPLETE", "CL_RUNNING", "CL_SUBMITTED", "CL_QUEUED"}},
	{0, 1, []string{"CLK_ENQUEUE_FLAGS_NO_WAIT", "CLK_ENQUEUE_FLAGS_WAIT_KERNEL", "CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP"}},
	{2, 1, []string{"memory_order_acquire", "memory_order_release", "memory_order_acq_rel", "memory_order_seq_cst"}},
	{0, 1, []string{"memory_scope_work_item", "memory_scope_work_group", "memory_scope_device", "memory_scope_all_svm_devices", "memory_scope_sub_group"}},
}

var floatConstants = [...]struct {
	name  string
	kind  Kind
	value float64
}{
	{"HALF_MIN", Half, 0x1p-14}, {"HALF_MAX", Half, 65504}, {"HALF_EPSILON", Half, 0x1p-10},
	{"FLT_MIN", Float, 0x1p-126}, {"FLT_MAX", Float, math.MaxFloat32}, {"FLT_EPSILON", Float, 0x1p-23},
	{"DBL_MIN", Double, 0x1p-1022}, {"DBL_MAX", Double, math.MaxFloat64}, {"DBL_EPSILON", Double, 0x1p-52},
	{"MAXFLOAT", Float, math.MaxFloat32},
	{"M_E", Double, math.E}, {"M_LOG2E", Double, math.Log2E}, {"M_LOG10E", Double, math.Log10E},
	{"M_LN2", Double, math.Ln2}, {"M_LN10", Double, math.Ln10},
	{"M_PI", Double, math.Pi}, {"M_PI_2", Double, math.Pi / 2}, {"M_PI_4", Double, math.Pi / 4},
	{"M_1_PI", Double, 1 / math.Pi}, {"M_2_PI", Double, 2 / math.Pi}, {"M_2_SQRTPI", Double, 2 / math.SqrtPi},
	{"M_SQRT2", Double, math.Sqrt2}, {"M_SQRT1_2", Double, 1 / math.Sqrt2},
}

func floatConstant(name string) (Kind, float64) {
	switch name {
	case "INFINITY", "HUGE_VALF":
		return Float, math.Inf(1)
	case "HUGE_VAL":
		return Double, math.Inf(1)
	case "NAN":
		return Float, math.NaN()
	}
	for _, k := range floatConstants {
		switch suffix, ok := strings.CutPrefix(name, k.name); {
		case !ok:
		case suffix == "":
			return k.kind, k.value
		case suffix == "_F" && strings.HasPrefix(name, "M_"):
			return Float, k.value
		case suffix == "_H" && strings.HasPrefix(name, "M_"):
			return Half, k.value
		}
	}
	return Invalid, 0
}
