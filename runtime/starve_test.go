package hpart

import (
	"testing"

	"github.com/hpart/hpart/runtime/internal/device/devicetest"
)

// The kernel adds to its buffer, so a piece whose download was stopped half way could
// not run again.
func TestALackOfMemoryLosesNoData(t *testing.T) {
	for name, open := range map[string]func(testing.TB, Options) *Context{"copying": open, "reaching": openReaching} {
		c := shrinkPieces(open(t, Options{Discrete: true, InPlace: "first"}))
		for _, units := range []int{2, items / 1024, items} { // from many small pieces to one that takes many batchs
			c.engine.Devices[1].Info.ComputeUnits = units
			for _, step := range []devicetest.Step{devicetest.Allocate, devicetest.Stage} {
				for n := int64(1); ; n += 1 + n/3 {
					c.Forget()
					struck := plant(c, 1, step, n)
					if _, err := named("in place").run(t, c, Overrides{Split: []float64{10, 90}}, false); err != nil {
						t.Errorf("%s, %d units, %s %d: %v", name, units, step, n, err)
					}
					if !struck() {
						break
					}
				}
			}
		}
	}
}
