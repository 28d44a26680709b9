package fit

import (
	"testing"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/model"
)

func TestCoresThatASweepGaveUpOnCountAsSlow(t *testing.T) {
	prior := model.NominalPrior()
	oneCore := func(halfOverAll float64) float64 {
		examples := simulatedExamples(1, 1)[:1]
		alone := &examples[0].Row.Points[0]
		examples[0].Row.Varied = []sweepfile.Point{{Split: alone.Split, Tactic: model.HalfCores, Seconds: []float64{halfOverAll * alone.Median()}}}
		return trialsOf(examples, &prior)[0].logRatios[model.OneCore]
	}
	if afterLoss, afterGain := oneCore(2), oneCore(0.9); afterLoss < wildestRatio || afterGain != 0 {
		t.Errorf("one core counts as %g where half lost, and as %g where half gained", afterLoss, afterGain)
	}
}
