package fit

import (
	"math"
	"testing"

	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/model"
)

// A GPU's kernel mostly hides behind its transfers, so that a sweep says little of it.
// Rows on managed memory must supply that, without being taken for times with transfers.
func TestManagedRowsTrainKernelsAndNotLinks(t *testing.T) {
	const gpu, slower = 1, 1.6
	swept, opts := simulatedExamples(1, 6), Options{Steps: 60}
	before := mustModel(t, mustTrain(t, swept, opts))
	alone := func(m *model.Model, e *Example) float64 {
		return m.Predict(&e.Features, e.Devices()).Devices[gpu].Seconds(1)
	}
	var managed []Example
	for _, e := range swept {
		if row := *e.Row; row.Memory == sweepfile.Pinned && e.Features[features.WorkItems] > 1e5 {
			row.Memory, row.Partial, e.Row = sweepfile.Managed, true, &row
			row.Points = []sweepfile.Point{{Split: []int{0, 100}, Seconds: []float64{slower * alone(before, &e)}}}
			managed = append(managed, e)
		}
	}
	after := mustModel(t, mustTrain(t, append(managed, swept...), opts))
	change := func(examples []Example) float64 {
		sum := 0.0
		for _, e := range examples {
			sum += math.Log(alone(after, &e) / alone(before, &e))
		}
		return math.Exp(sum / float64(len(examples)))
	}
	t.Logf("%d managed rows move the GPU's times by %.2f on resident data and by %.2f from the host", len(managed), change(managed), change(swept))
	if !(change(managed) > 1.2 && change(managed) < 1.1*slower && math.Abs(change(swept)-1) < 0.07) {
		t.Errorf("want towards %g, and no change", slower)
	}
}
