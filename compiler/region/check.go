package region

import (
	"fmt"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/sym"
)

// Check returns an error if the launch certainly accesses bytes outside a buffer.
//
// Where only a bound lies outside, as it can for a clamped index or a triangular
// loop, the work-items at the range's corners are tried alone: their accesses are
// more often exact, and usually the farthest.
func (e *Evaluator) Check() error {
	worst, suspect := e.overrun(e.launch.Whole())
	if suspect {
		e.walker.sharp = true
		for corner := range 1 << e.launch.Dims {
			var item Slice
			for d, size := range e.launch.Global {
				item.Lo[d] = int64(corner>>d&1) * (size - 1)
				item.Hi[d] = item.Lo[d] + 1
			}
			if t, _ := e.overrun(item); e.excess(t) > e.excess(worst) {
				worst = t
			}
		}
		e.walker.sharp = false
	}
	if worst.access == nil {
		return nil
	}
	a, verb := worst.access, "writes"
	param, size := e.kernel.Params[a.Param], e.launch.Args[a.Param].Size
	if a.Kind == artifact.Read {
		verb = "reads"
	}
	if worst.clip.End > size {
		return fmt.Errorf("buffer %s is too small for this range: it has %s, and %s %s the first %s",
			param.Name, amount(size, param.Type), a.Pos, verb, amount(worst.clip.End, param.Type))
	}
	return fmt.Errorf("%s %s %s before the start of buffer %s", a.Pos, verb, amount(-worst.clip.Start, param.Type), param.Name)
}

// overrun returns the exact touch of a slice that goes farthest outside its
// buffer, and says whether one that depends on no data might go outside too.
func (e *Evaluator) overrun(slice Slice) (worst touch, suspect bool) {
	for _, t := range e.touches(slice, &e.scans, true) {
		a := t.access
		switch excess := e.excess(t); {
		case excess <= 0 || a.Partial || !e.kernel.Params[a.Param].IsBuffer():
		case !t.exact:
			suspect = suspect || (a.Offset.Uses|a.Guard.Uses)&(sym.UsesLoad|sym.UsesUnknown) == 0
		case excess > e.excess(worst):
			worst = t
		}
	}
	return worst, suspect
}

// excess returns how many bytes a touch reaches beyond its buffer, at either end.
func (e *Evaluator) excess(t touch) int64 {
	if t.access == nil {
		return 0
	}
	return max(t.clip.End-e.launch.Args[t.access.Param].Size, -t.clip.Start)
}

func amount(bytes int64, element *artifact.Type) string {
	switch {
	case element.Size <= 1 || bytes%element.Size != 0:
		return fmt.Sprintf("%d bytes", bytes)
	case bytes == element.Size:
		return fmt.Sprintf("1 element (%d bytes)", bytes)
	}
	return fmt.Sprintf("%d elements (%d bytes)", bytes/element.Size, bytes)
}
