package types

// A Builtin describes all overloads of one builtin function. The types of the
// chosen overload are those of the Call and its Args.
type Builtin struct {
	// Name is the name as called, except that clang's __builtin_ spelling of a
	// math function has the plain one: __builtin_sqrtf is "sqrt".
	Name  string
	Class Class

	// Effects says, by argument position, what the call does to the memory
	// behind a pointer or image; see [Builtin.Effect]. Unless the class says
	// otherwise it touches exactly one element of the pointer's type.
	Effects []Access

	Atomic   AtomicOp // ClassAtomic
	Saturate bool     // ClassConvert: the _sat forms
	Rounding string   // ClassConvert and vstore_half: "rte", "rtz", "rtp", "rtn" or ""
	Strided  bool     // ClassAsyncCopy: async_work_group_strided_copy

	// ClassVLoad and ClassVStore touch Lanes elements, and their offset counts
	// in steps of Step elements. These differ in vloada_half3 and
	// vstorea_half3. [Call.VectorAccess] gives both in bytes.
	Lanes, Step int

	forms  []form // empty if irregularCandidates has the signatures
	target *Type  // the type that the name spells, as in convert_int4 or read_imagef
}

// Effect returns what the builtin does through argument i: 0 if nothing.
func (b *Builtin) Effect(i int) Access {
	if b.Class == ClassPrintf {
		return Read // the format, and any string printed with %s
	}
	if i < len(b.Effects) {
		return b.Effects[i]
	}
	return 0
}

// VectorAccess describes a ClassVLoad or ClassVStore call: it touches size
// bytes at ptr + offset*step. The offset is a size_t.
func (c *Call) VectorAccess() (ptr, offset Expr, step, size int64) {
	ptr, offset = c.Args[len(c.Args)-1], c.Args[len(c.Args)-2]
	elem := ptr.Type().Elem.Size()
	return ptr, offset, int64(c.Builtin.Step) * elem, int64(c.Builtin.Lanes) * elem
}

// Class groups builtins by what an analysis must know about them.
type Class uint8

// The classes of builtin.
const (
	// ClassWorkItem: get_global_id, get_work_dim, get_local_linear_id and the
	// like. The dimension is a uint.
	ClassWorkItem Class = iota + 1
	// ClassInteger: abs, clz, mad24, mul_hi, rotate, upsample, amd_bfe and the
	// like; min, max and clamp on integers.
	ClassInteger
	// ClassCommon: mix, step, sign and the like; min, max and clamp on floats.
	ClassCommon
	ClassMath       // cheap floating functions: fabs, floor, fma, fmin, frexp, ...
	ClassSpecial    // sqrt and the transcendental functions
	ClassNative     // native_* and half_*
	ClassGeometric  // dot, cross, length, distance, normalize
	ClassRelational // isnan, isless, any, all, select, bitselect, ...
	ClassConvert    // convert_T; the argument keeps its own type
	ClassAsType     // as_T; the argument keeps its own type, of the same size
	ClassShuffle    // shuffle and shuffle2
	ClassBarrier    // barrier and work_group_barrier
	ClassFence      // mem_fence and its kin; wait_group_events
	ClassWorkGroup  // work_group_reduce_add and the other collectives
	// ClassSubGroup: everything on sub-groups, queries and barriers included.
	// The block reads and writes touch an extent that depends on the device.
	ClassSubGroup
	// ClassAtomic: the object is behind argument 0 and the operand, if any, is
	// argument 1; see AtomicCmpXchg for the exception.
	ClassAtomic
	ClassVLoad  // (offset, p)
	ClassVStore // (data, offset, p)
	// ClassAsyncCopy: (dst, src, count, event), or if Strided (dst, src, count,
	// stride, event). Count and stride are in elements of the pointers' type,
	// and the stride applies to the side that is not local.
	ClassAsyncCopy
	ClassPrefetch   // (p, count); has no effect
	ClassImageRead  // (image, [sampler,] coordinate, ...)
	ClassImageWrite // (image, coordinate, [level,] colour)
	ClassImageQuery // get_image_width and the like
	ClassPrintf
	ClassPipe
	ClassEnqueue      // enqueue_kernel, and the event, queue and ndrange functions
	ClassAddressSpace // to_global, to_local and to_private yield their argument or null; get_fence
	// ClassHint: __builtin_expect, __builtin_assume, __builtin_unreachable and
	// the like. The result, unless void, is argument 0.
	ClassHint
	// ClassMemory: __builtin_memcpy, __builtin_memmove and __builtin_memset.
	// They touch as many bytes as argument 2 says and yield argument 0.
	ClassMemory
	// ClassTarget: an intrinsic of one kind of device, such as
	// __builtin_amdgcn_*, or __builtin_trap. Its effects are unknown.
	ClassTarget
)

// AtomicOp is what an atomic builtin does to its object.
type AtomicOp uint8

// The atomic operators. All but AtomicStore yield the old value.
const (
	AtomicAdd AtomicOp = iota + 1
	AtomicSub
	AtomicInc
	AtomicDec
	AtomicMin
	AtomicMax
	AtomicAnd
	AtomicOr
	AtomicXor
	AtomicXchg // atomic_flag_test_and_set too, which has no operand
	// AtomicCmpXchg is atomic_cmpxchg(p, expected, new), or
	// atomic_compare_exchange_*(p, &expected, new), which yields a bool.
	AtomicCmpXchg
	AtomicLoad
	AtomicStore // atomic_init too, and atomic_flag_clear, which has no operand
)
