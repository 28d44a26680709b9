package artifact

import (
	"math/bits"

	"github.com/hpart/hpart/compiler/internal/sym"
)

// Dimensions returns the highest dimension of the range, counted from 1, on which the
// kernel's accesses depend. It is 0 if the analysis found none, or may have missed a second.
func (k *Kernel) Dimensions() int {
	var uses sym.Uses
	for _, a := range k.Accesses {
		f := sym.Open(a.Where)
		uses |= f.Offset.Uses | f.Size.Uses | f.Guard.Uses
	}
	highest := bits.Len(uint(uses & sym.UsesItems))
	if highest == 1 && uses&sym.UsesUnknown != 0 {
		return 0
	}
	return highest
}
