package types

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// dump writes n as nested calls, such as +(Load(i), 1:int).
func dump(n Node) string {
	head := reflect.TypeOf(n).Elem().Name()
	switch n := n.(type) {
	case *VarRef:
		return n.Var.Name
	case *IntConst:
		return fmt.Sprintf("%d:%s", n.Value, n.typ)
	case *FloatConst:
		return fmt.Sprintf("%g:%s", n.Value, n.typ)
	case *StringLit:
		return fmt.Sprintf("%q:%d", n.Value, n.typ.Len)
	case *Convert:
		head = "(" + n.typ.String() + ")"
	case *Binary:
		head = n.Op.String()
	case *OpAssign:
		head = fmt.Sprintf("%s=[%s %d]", n.Op, n.Comp, n.Scale)
	case *IncDec:
		head += fmt.Sprintf("[%d %v]", n.Delta, n.Post)
	case *PtrAdd:
		head += fmt.Sprintf("[%d]", n.Scale)
	case *Member:
		head += fmt.Sprintf("[%d %s]", n.Offset, n.typ)
	case *Swizzle:
		head += fmt.Sprint(n.Lanes)
	case *Call:
		head = "own"
		if n.Builtin != nil {
			head = n.Builtin.Name
		}
	}
	var children []string
	Inspect(n, func(child Node) bool {
		if child != n {
			children = append(children, dump(child))
		}
		return child == n
	})
	return head + "(" + strings.Join(children, ", ") + ")"
}

func TestExpressionTrees(t *testing.T) {
	const head = `struct s { char c; union { int i; short h[2]; }; };
		int sign(int x) { return x; }
		void f(int i, uchar u, bool b, float4 v, global const struct s *p, local float *l) { const int n = 3; float a[2];`
	for source, want := range map[string]string{
		"u + 1L":                        "+((long)(Load(u)), 1:long)",
		"u << 1L":                       "<<((int)(Load(u)), 1:long)",
		"n * 2 + sizeof a":              "14:ulong",
		"1 / 0":                         "/(1:int, 0:int)",
		"(size_t)&((struct s *)0)->i":   "4:ulong",
		"sizeof(char[(int)(n * 1.5f)])": "4:ulong",
		"(int)16777217.0":               "(int)(1.6777217e+07:double)",
		"u *= 0.5f":                     "*=[float 0](u, 0.5:float)",
		"l -= u":                        "-=[local float * -4](l, Load(u))",
		"p--":                           "IncDec[-8 true](p)",
		"a[u]":                          "Load(Deref(PtrAdd[4](AddrOf(a), Load(u))))",
		"p->i":                          "Load(Member[0 global const int](Member[4 global const unnamed union](Deref(Load(p)))))",
		"v * i":                         "*(Load(v), (float4)((float)(Load(i))))",
		"v.wzyx.hi":                     "Load(Swizzle[1 0](v))",
		"(float2)(i).y":                 "Swizzle[1]((float2)((float)(Load(i))))",
		"(int2)((i, 2))":                "(int2)(Comma(Load(i), 2:int))",
		"(int2)(i, 2)":                  "VectorLit(Load(i), 2:int)",
		"(int2)true":                    "(int2)(-1:int)",
		"(int2)(true)":                  "(int2)(1:int)",
		"(int2)1 + true":                "+((int2)(1:int), (int2)(1:int))",
		"rotate((int2)1, true)":         "rotate((int2)(1:int), (int2)(-1:int))",
		"min(u, u)":                     "min(Load(u), Load(u))",
		"mad24(get_local_id(0), i, u)":  "mad24((int)(get_local_id(0:uint)), Load(i), (int)(Load(u)))",
		"sqrt(i)":                       "sqrt((float)(Load(i)))",
		"sign(1.5f)":                    "own(1:int)",
		"sign(v)":                       "sign(Load(v))",
		"l == NULL":                     "==(Load(l), (local float *)(0:int))",
	} {
		if got := dump(lastValue(mustCompile(t, head+source+";}", 120))); got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestInitialisers(t *testing.T) {
	const head = "typedef struct { int a[2]; union { char c; int i; }; } s; typedef union { int a[2], b[2]; } u; constant "
	for source, want := range map[string]string{
		"s x[] = { 1, 2, 3, 4 }":                          "24: 0=1:int 4=2:int 8=3:char 12=4:int",
		"s x = { .a[1] = 1, 2 }":                          "12: 4=1:int 8=2:char",
		"s x = { .i = 1, .a = { 2 } }":                    "12: 8=1:int 0=2:int",
		"s x = { .a[1] = 1, .a = { 2 } }":                 "12: 0=2:int",
		"s x = { 1, 2, .a = { 3 } }":                      "12: 0=3:int",
		"s x = { .i = -1, .c = 2 }":                       "12: 8=2:char",
		"u x = { .a[1] = 1, .b[0] = 2 }":                  "8: 0=2:int",
		"short x[] = { [1 ... 2] = 7, 8 }":                "8: 2=7:short 4=7:short 6=8:short",
		"char x[][2] = { [0 ... 1] = { 1, 2 } }":          "4: 0=1:char 1=2:char 2=1:char 3=2:char",
		"char x[][2] = { [1] = { 1 }, [0][1] = 2, 3, 4 }": "4: 2=1:char 1=2:char 2=3:char 3=4:char",
		`char x[][3] = { "abcd", { "e" } }`:               `6: 0="abc":3 3="e":2`,
		"float x = { 1 }":                                 "4: 0=1:float",
	} {
		v := mustCompile(t, head+source+";", 120).Globals[0]
		got := fmt.Sprint(v.Type.Size(), ":")
		for _, init := range v.Init {
			got += fmt.Sprintf(" %d=%s", init.Offset, dump(init.Value))
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestFunctions(t *testing.T) {
	u := mustCompile(t, `
		typedef struct { int n; } size;
		int helper(int, global size *);
		int missing(void);
		size_t __attribute__((overloadable)) get_group_id(uint);
		typedef char sized[sizeof missing()];
		#pragma hpart before
		kernel __attribute__((reqd_work_group_size(2 * 4, 2, 1), intel_reqd_sub_group_size(16)))
		void k(global size *s, int n, int m) {
			int kept = n, shared, array[2];
			#pragma hpart inside
			#pragma hpartial
			m = helper(helper(get_group_id(0), s), s) + missing() + *&shared + array[0];
		}
		int helper(int first, global size *second) { return first; }`, 120)
	helper, missing, k := u.Funcs[0], u.Funcs[1], u.Kernels[0]
	expect := func(what string, got, want any) {
		t.Helper()
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %v, want %v", what, got, want)
		}
	}
	proto, def := helper.Decls[0], helper.Def
	expect("prototype", u.text(Span{Start: proto.Lparen, End: proto.Rparen + 1}), "( int , global size * )")
	expect("unnamed parameter", []int{proto.Params[1].NameTok, proto.Lbrace}, []int{-1, -1})
	expect("parameter", u.text(def.Params[1].Span), "global size * second")
	expect("body", u.text(Span{Start: def.Lbrace, End: def.Rbrace + 1}), "{ return first ; }")
	expect("names", []string{helper.Params[0].Name, k.Params[0].Type.Elem.Name}, "[first size]")
	expect("defined", []bool{helper.Defined(), missing.Defined()}, "[true false]")
	expect("callees", slices.Equal(k.Callees, []*Func{helper, missing}), true)
	expect("calls at program scope", len(u.Calls) == 1 && u.Calls[0].Func == missing, true)
	expect("sizes", fmt.Sprint(k.ReqdWorkGroupSize, k.ReqdSubGroupSize), "[8 2 1] 16")
	var pragmas, calls, flags []string
	for _, p := range k.Pragmas {
		pragmas = append(pragmas, p.Text)
	}
	for _, call := range k.Calls {
		calls = append(calls, fmt.Sprint(u.tokens[call.NameTok].Text, ":", call.Builtin != nil))
	}
	for _, v := range slices.Concat(k.Params[1:], k.Locals) {
		flags = append(flags, fmt.Sprint(v.Name, ":", bit(v.Assigned), bit(v.AddrTaken)))
	}
	expect("pragmas", pragmas, "[hpart before hpart inside]")
	expect("calls", calls, "[helper:false helper:false get_group_id:true missing:false]")
	expect("assigned and address taken", flags, "[n:0 0 m:1 0 kept:0 0 shared:0 1 array:0 1]")
}

func TestControlFlow(t *testing.T) {
	fn := mustCompile(t, `void f(uint n) {
		switch (n) { case -1: while (n) { case 2 ... 4: if (n) break; else goto out; } break; }
		out:; }`, 120).Funcs[0]
	s := fn.Body.List[0].(*Switch)
	if !s.Irregular || s.Cases[0].Lo != 1<<32-1 || s.Cases[1].Lo != 2 || s.Cases[1].Hi != 4 {
		t.Errorf("irregular is %v, with cases %v and %v", s.Irregular, *s.Cases[0], *s.Cases[1])
	}
	var targets []Stmt
	Inspect(fn.Body, func(n Node) bool {
		switch n := n.(type) {
		case *Break:
			targets = append(targets, n.Target)
		case *Goto:
			targets = append(targets, n.Label)
		}
		return true
	})
	if want := []Stmt{s.Body.List[1], fn.Body.List[1], s}; !slices.Equal(targets, want) {
		t.Errorf("the jumps go to %v, want %v", targets, want)
	}
}

func TestDescriptors(t *testing.T) {
	const head = "void f(global int *i, global half *h, local float *l, global float *g, float3 v, global atomic_int *a) {"
	for source, want := range map[string]Builtin{
		"max(*i, 1)":                        {Name: "max", Class: ClassInteger},
		"max(v, 1)":                         {Name: "max", Class: ClassCommon},
		"__builtin_logf(1)":                 {Name: "log", Class: ClassSpecial},
		"__builtin_modf(1, (double *)g)":    {Name: "modf", Class: ClassMath, Effects: []Access{0, Write}},
		"remquo(*g, *g, i)":                 {Name: "remquo", Class: ClassSpecial, Effects: []Access{0, 0, Write}},
		"convert_int3_sat_rtn(v)":           {Name: "convert_int3_sat_rtn", Class: ClassConvert, Saturate: true, Rounding: "rtn"},
		"atom_xor(i, 1)":                    {Name: "atom_xor", Class: ClassAtomic, Atomic: AtomicXor, Effects: []Access{ReadWrite}},
		"atomic_fetch_min(a, 1)":            {Name: "atomic_fetch_min", Class: ClassAtomic, Atomic: AtomicMin, Effects: []Access{ReadWrite}},
		"vload3(0, g)":                      {Name: "vload3", Class: ClassVLoad, Lanes: 3, Step: 3, Effects: []Access{0, Read}},
		"vstorea_half3(v, 0, h)":            {Name: "vstorea_half3", Class: ClassVStore, Lanes: 3, Step: 4, Effects: []Access{0, 0, Write}},
		"async_work_group_copy(l, g, 1, 0)": {Name: "async_work_group_copy", Class: ClassAsyncCopy, Effects: []Access{Write, Read}},
		"atomic_compare_exchange_weak(a, i, 1)": {
			Name: "atomic_compare_exchange_weak", Class: ClassAtomic, Atomic: AtomicCmpXchg, Effects: []Access{ReadWrite, ReadWrite},
		},
	} {
		got := *lastValue(mustCompile(t, head+source+";}", 200)).(*Call).Builtin
		got.forms, got.target = nil, nil
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %+v\nwant %+v", source, got, want)
		}
	}
	call := lastValue(mustCompile(t, head+"vloada_half3(1, h);}", 120)).(*Call)
	if _, _, step, size := call.VectorAccess(); step != 8 || size != 6 {
		t.Errorf("vloada_half3 steps by %d bytes and touches %d, want 8 and 6", step, size)
	}
}

func TestFeatures(t *testing.T) {
	for source, want := range map[string]Feature{
		"void f(global half *h, float x) { vstore_half(x * 0.5, sizeof(half), &h[1]); }": 0,
		"void g(int *p); void f(void) { int x; g(&x); }":                                 0,
		"typedef struct { double d; } s; void f(global s *p) {}":                         UsesDouble,
		"void f(global half *h) { h[0] += 1; }":                                          UsesHalf,
		"void f(global long *p) { atom_inc(p); }":                                        UsesAtomics64,
		"void f(write_only image3d_t i) {}":                                              UsesImages | UsesImage3DWrites,
		"void f(void) { get_sub_group_size(); }":                                         UsesSubGroups,
		"void f(global int *g) { int *p = g; }":                                          UsesGeneric,
		"void f(void) { static int n; }":                                                 UsesGlobalVariable,
		"constant long long n = 1; int f(void) { return n; }":                            UsesWideTypes,
		`void f(void) { asm("nop"); ^{}(); }`:                                            UsesAsm | UsesBlocks,
	} {
		u := mustCompile(t, source, 200)
		if own := u.Funcs[len(u.Funcs)-1].Uses; u.Uses != want || own != want {
			t.Errorf("%s: the file uses %b and the function %b, want %b", source, u.Uses, own, want)
		}
	}
}
