package access

import (
	"math"

	"github.com/hpart/hpart/compiler/internal/types"
)

// A comparison of floats has an unknown outcome, but the same one if it is repeated on the same floats:
//
//	float v = in[i];
//	if (v > 0) at = i;
//	if (v > 0) out[at] = v;    // out[i]

// A floatOperand is a constant, or one life of a variable that keeps its first value.
type floatOperand struct {
	variable *types.Var
	life     int
	bits     uint64
}

type floatTest struct {
	op       types.Op
	kind     types.Kind
	operands [2]floatOperand
}

// repeatedFloatTest returns the outcome that the same comparison had before, if it is one of
// floats that cannot have changed. Otherwise it returns outcome.
func (a *analysis) repeatedFloatTest(e *types.Binary, outcome value) value {
	t := e.X.Type()
	if !e.Op.IsComparison() || !t.IsFloat() || t.Kind == types.Vector || a.unstructuredDepth > 0 {
		return outcome
	}
	test := floatTest{op: e.Op, kind: t.Kind}
	for i, x := range [...]types.Expr{e.X, e.Y} {
		v := variable(loaded(x))
		switch c, isConstant := x.(*types.FloatConst); {
		case isConstant:
			test.operands[i].bits = math.Float64bits(c.Value)
		case v != nil && v.Type.Space == types.Private && v.Storage != types.Static && !v.Assigned && !v.AddrTaken:
			test.operands[i] = floatOperand{variable: v, life: a.lives[v]}
		default:
			return outcome
		}
	}
	if a.outcomes[test] == nil {
		a.outcomes[test] = outcome.x
	}
	return value{x: a.outcomes[test]}
}
