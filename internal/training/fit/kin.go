package fit

import "slices"

// A Kin is what a cross-validation holds a program out with.
type Kin struct {
	// Program and Family are those of the first row that ran the same kernel.
	Program, Family string
}

// Kinship returns the Kin of each program that is not synthetic, so that no kernel is
// in both halves of a fold: not when two sweeps file it under different families, nor
// when it has two workload files, nor when a launcher recorded it too.
func Kinship(examples []Example) map[string]Kin {
	kin := map[string]Kin{}
	var firsts []*Example
	// Launchers' rows go last: they have no family, and would match unlike sources.
	for _, recorded := range []bool{false, true} {
		for i := range examples {
			e := &examples[i]
			if _, seen := kin[e.Row.Program]; seen || e.Row.Synthetic || (e.Row.Artifact != "") != recorded {
				continue
			}
			first := e
			if j := slices.IndexFunc(firsts, e.sameKernel); j >= 0 {
				first = firsts[j]
			} else {
				firsts = append(firsts, e)
			}
			kin[e.Row.Program] = Kin{first.Row.Program, first.Row.Family}
		}
	}
	return kin
}

// sameKernel goes by the kernel's name alone if e is from a launcher, and so has no source.
func (e *Example) sameKernel(other *Example) bool {
	return e.Kernel != "" && e.Kernel == other.Kernel && (e.Row.Source == "" || e.Row.Source == other.Row.Source)
}
