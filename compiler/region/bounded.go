package region

import "github.com/hpart/hpart/internal/sym"

// Bounded reports, for each parameter, whether it is a buffer and every access that the
// launch can make to it lies inside it.
//
// The answer rests on no buffer's contents and on no pragma, so it holds for every launch
// of the same shape. aliased says that the launch may write one argument through another.
// Two loads from one place may then differ, and so no access that depends on a load counts.
func (e *Evaluator) Bounded(aliased bool) []bool {
	bounded := make([]bool, len(e.kernel.Params))
	for i := range bounded {
		p := &e.kernel.Params[i]
		bounded[i] = p.IsBuffer() && !p.Declared && !p.Whole
	}
	for i := range e.kernel.Accesses {
		a := &e.kernel.Accesses[i]
		if a.Covered || aliased && a.Uses()&sym.UsesLoad != 0 {
			bounded[a.Param] = false
		}
	}
	for _, t := range e.touches(e.launch.Whole(), nil, true) { // Check asks for the same walk
		if e.excess(t) > 0 {
			bounded[t.access.Param] = false
		}
	}
	return bounded
}
