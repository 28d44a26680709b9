package sym

import (
	"slices"
	"testing"
)

// Launchers hold these lines, so each must keep its name, its operands and their order.
func TestVersion1LinesStillParse(t *testing.T) {
	lines := []string{
		"const -5", "arg i32 1 4", "image_size 2 3", "global_size 0", "local_size 1", "global_offset 2", "work_dim",
		"item 0", "iter 1", "unknown u64 2", "load u8 3 4 7",
		"add 7 1", "sub 7 1", "mul 7 1", "div 7 1", "mod 7 1", "shl 7 1", "shr 7 1", "bit_and 7 1", "bit_or 7 1", "bit_xor 7 1",
		"min 7 1", "max 7 1", "wrap i16 7", "narrow i24 7", "less 8 1", "equal 7 1", "not 25", "and 25 26", "or 25 26",
		"select 25 7 1", "reached 8 25", "trips 8 25",
	}
	want := []Op{
		Const, Arg, ImageSize, GlobalSize, LocalSize, GlobalOffset, WorkDim, Item, Iter, Unknown, Load,
		Add, Sub, Mul, Div, Mod, Shl, Shr, BitAnd, BitOr, BitXor, Min, Max, Wrap, Narrow, Less, Equal, Not, And, Or,
		Select, Reached, Trips,
	}
	exprs, err := new(Table).Parse(lines)
	if err != nil || !slices.EqualFunc(exprs, want, func(e *Expr, op Op) bool { return e.Op == op }) {
		t.Fatalf("the operations changed (error: %v)", err)
	}
	for line, want := range map[int]Node{
		1:  {Op: Arg, Type: Int, Index: 1, Value: 4},
		2:  {Op: ImageSize, Index: 2, Value: 3},
		10: {Op: Load, Type: Type{Bits: 8}, Index: 3, Serial: 4, X: exprs[7]},
		30: {Op: Select, X: exprs[25], Y: exprs[7], Z: exprs[1]},
	} {
		if got := exprs[line].Node; got != want {
			t.Errorf("%q is %+v", lines[line], got)
		}
	}
}
