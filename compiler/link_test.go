package compiler

import (
	"strings"
	"testing"
)

func link(sources ...string) (*Result, error) {
	var units []Unit
	for _, source := range sources {
		units = append(units, Unit{Name: "unit.cl", Source: []byte(source)})
	}
	return Link(units)
}

func TestLinkedUnitsKeepTheirOwnNames(t *testing.T) {
	const header = `typedef struct __attribute__((packed)) { char c; int i; } S;
struct T { int x; };
enum { ONE = 1 };
inline int twice(int x) { return 2 * x; }
int other(S);
`
	result, err := link(
		header+`#define N 3
static constant int a = 1, table[2] = {1, 2};
static int min(int x, int y) { return x + y + a; }
static int packed(void) { return table[1]; }
kernel void k(global S *s) { s->i = min(N, other(*s)) + packed(); }`,
		header+`#define N 4
static int table(int x) { return twice(x); }
int other(S s) { return min(table(s.i), N); }`)
	if err != nil {
		t.Fatal(err)
	}
	source := strings.Join(strings.Fields(result.Program.Source), "")
	for _, want := range []string{"x+y+a_hpart_unit0", "min_hpart_unit0(3,", "table_hpart_unit0[1]", "returnmin(table_hpart_unit1(s.i),4)", "twice_hpart_unit1(x)"} {
		if !strings.Contains(source, want) {
			t.Errorf("%s is missing from\n%s", want, result.Program.Source)
		}
	}
	if size := result.Program.Kernels[0].Params[0].Type.Size; size != 5 {
		t.Errorf("the packed struct has %d bytes", size)
	}
}

func TestUnitsThatCannotBeOneAreRefused(t *testing.T) {
	const kernel = " kernel void k(global int *a) { *a = 1; }"
	for _, units := range [][2]string{
		{"typedef int T;", "typedef long T;"},
		{"struct S { int x; };", "struct S { float x; };"},
		{"enum { A };", "enum { B, A };"},
		{"int f(void) { return 1; }", "int f(void) { return 1; }"},
		{"static int (min)(int a, int b) { return a; }", ""},
		{"int f(void) {", "}"},
		{"static", "int f(void) { return 1; }"},
	} {
		if _, err := link(units[0], units[1]+kernel); err == nil {
			t.Errorf("%q are linked", units)
		}
	}
}
