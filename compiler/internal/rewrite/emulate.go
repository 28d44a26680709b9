package rewrite

// A source may call builtins of OpenCL C 2.0 without asking for that version, since
// some drivers build the latest by default. It is built as 1.2 all the same, and
// calls functions that do their work in 1.2:
//
//	atomic_fetch_add_explicit(p, 1, memory_order_relaxed)
//
// calls a function that returns atomic_add(p, 1).

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/types"
)

const (
	bothMemories = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE"

	// On a GPU, mem_fence orders accesses only as the work-group sees them.
	deviceFence = `void @device_fence(void) {
    mem_fence(` + bothMemories + `);
#if defined(__NV_CL_C_VERSION) || defined(__NVPTX__)
    __asm__ __volatile__("membar.gl;" ::: "memory");
#elif defined(__AMDGCN__)
    __sync_synchronize();
#endif
}
`
)

// emulateCalls redirects the emulated calls of the code that is kept.
func (r *rewriter) emulateCalls() {
	emulate := func(calls []*types.Call) {
		for _, call := range calls {
			if call.Emulated {
				r.replace(call.NameTok, r.emulation(call))
			}
		}
	}
	emulate(r.program.Calls)
	for _, f := range r.program.Funcs {
		if f.Def == nil || r.dropped[f.Def.Start] == 0 {
			emulate(f.Calls)
		}
	}
}

// emulation returns the name of a function that does the work of a call, and
// defines it if it is new. Its parameters are a0, a1 and so on.
func (r *rewriter) emulation(call *types.Call) string {
	params := make([]string, len(call.Args))
	for i, arg := range call.Args {
		params[i] = fmt.Sprintf("%s a%d", plainName(arg.Type()), i)
	}
	if len(params) == 0 {
		params = []string{"void"}
	}
	text := fmt.Sprintf("%s @%s_#(%s) {\n    %s\n}\n", plainName(call.Type()), call.Builtin.Name, strings.Join(params, ", "), emulatedBody(call))
	i := slices.Index(r.emulations, text)
	if i < 0 {
		i = len(r.emulations)
		r.emulations = append(r.emulations, text)
	}
	return fmt.Sprintf("%s%s_%d", r.prefix, call.Builtin.Name, i)
}

// emulated returns the definitions of the emulations, and what they need.
func (r *rewriter) emulated() string {
	var b strings.Builder
	for i, text := range r.emulations {
		b.WriteString(strings.Replace(text, "#", fmt.Sprint(i), 1))
	}
	text := b.String()
	if strings.Contains(text, "@device_fence") {
		text = deviceFence + text
	}
	if strings.Contains(text, "atom_") {
		text = enable("cl_khr_int64_base_atomics") + enable("cl_khr_int64_extended_atomics") + text
	}
	if strings.Contains(text, "double") {
		text = enable("cl_khr_fp64") + text
	}
	return text
}

func enable(extension string) string { return "#pragma OPENCL EXTENSION " + extension + " : enable\n" }

// plainName spells a number's type, or a pointer to one, as OpenCL C 1.2 has it.
func plainName(t *types.Type) string {
	switch t.Kind {
	case types.Pointer:
		return fmt.Sprintf("volatile __%s %s *", t.Elem.Space, plainName(t.Elem))
	case types.Vector:
		return fmt.Sprint(plainName(t.Elem), t.Len)
	}
	return types.Basic(t.Kind).String()
}

func emulatedBody(call *types.Call) string {
	switch t := call.Type(); call.Builtin.Name {
	case "ctz":
		unsigned := "u" + strings.TrimPrefix(plainName(t), "u")
		return fmt.Sprintf("%s u = as_%[1]s(a0), below = ~u & (u - (%[1]s)1), n = (%[1]s)%d - clz(below);\n    return as_%s(n);",
			unsigned, 8*t.Scalar().Size(), plainName(t))
	case "get_local_linear_id":
		return "return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);"
	case "get_enqueued_local_size":
		return "return get_local_size(a0);"
	case "work_group_barrier":
		return "barrier(" + bothMemories + ");"
	case "atomic_work_item_fence":
		return "@device_fence();"
	}
	if !call.Args[0].Type().Elem.Atomic {
		return callInOwnFamily(call)
	}
	lines := []string{atomicStatements(call)}
	if fence := atomicFence(call); fence != "" {
		lines = []string{fence, lines[0], fence}
	}
	if call.Type().Kind != types.Void {
		lines = append(lines, "return result;")
	}
	return strings.Join(lines, "\n    ")
}

// atomicFamily returns the start of the names of OpenCL C 1.2's atomics on an object.
func atomicFamily(object *types.Type) string {
	if object.Size() == 8 {
		return "atom"
	}
	return "atomic"
}

// callInOwnFamily does an atomic operation of OpenCL C 1.2 by the name that its object's size calls for.
func callInOwnFamily(call *types.Call) string {
	_, operator, _ := strings.Cut(call.Builtin.Name, "_")
	args := []string{"a0", "a1", "a2"}[:len(call.Args)]
	return fmt.Sprintf("return %s_%s(%s);", atomicFamily(call.Args[0].Type().Elem), operator, strings.Join(args, ", "))
}

// atomicFence returns the statement that goes around an atomic, which in OpenCL C
// 1.2 orders nothing, or "" if the call is relaxed too.
func atomicFence(call *types.Call) string {
	order := 2 // the first argument that is one
	switch {
	case call.Builtin.Name == "atomic_init":
		return ""
	case call.Builtin.Atomic == types.AtomicCmpXchg:
		order = 3
	case call.Builtin.Atomic == types.AtomicLoad, strings.HasPrefix(call.Builtin.Name, "atomic_flag"):
		order = 1
	}
	if order < len(call.Args) {
		if n, ok := call.Args[order].(*types.IntConst); ok && n.Value == 0 {
			return ""
		}
	}
	if call.Args[0].Type().Elem.Space == types.Local {
		return "mem_fence(" + bothMemories + ");"
	}
	return "@device_fence();"
}

var atomicOperators = map[types.AtomicOp]string{
	types.AtomicAdd: "add", types.AtomicSub: "sub", types.AtomicMin: "min", types.AtomicMax: "max",
	types.AtomicAnd: "and", types.AtomicOr: "or", types.AtomicXor: "xor",
}

// atomicStatements does a C11 atomic operation, and leaves what it yields in result.
func atomicStatements(call *types.Call) string {
	object := call.Args[0].Type().Elem
	value := plainName(object)
	word, family := "uint", atomicFamily(object)
	if object.Size() == 8 {
		word = "ulong"
	}
	bits := fmt.Sprintf("(volatile __%s %s *)a0", object.Space, word)
	isFlag := strings.HasPrefix(call.Builtin.Name, "atomic_flag")
	switch op := call.Builtin.Atomic; {
	case isFlag && op == types.AtomicXchg:
		return "bool result = atomic_xchg(a0, 1) != 0;"
	case isFlag:
		return "atomic_xchg(a0, 0);"
	case op == types.AtomicLoad:
		return value + " result = *a0;"
	case op == types.AtomicStore:
		return fmt.Sprintf("%s_xchg(%s, as_%s(a1));", family, bits, word)
	case op == types.AtomicXchg:
		return fmt.Sprintf("%s result = as_%[1]s(%s_xchg(%s, as_%s(a1)));", value, family, bits, word)
	case op == types.AtomicCmpXchg:
		return fmt.Sprintf("%s expected = *a1;\n    %s old = %s_cmpxchg(%s, as_%[2]s(expected), as_%[2]s(a2));\n"+
			"    bool result = old == as_%[2]s(expected);\n    if (!result) *a1 = as_%[1]s(old);", value, word, family, bits)
	default:
		return fmt.Sprintf("%s result = %s_%s(a0, a1);", value, family, atomicOperators[op])
	}
}
