package summary

import (
	"testing"
	"time"
)

func TestTextTellsWhatWasPassedThroughBesideACommonerReason(t *testing.T) {
	var total Summary
	for reason, counts := range map[string]Counts{
		"too small":                       {Launches: 3, Split: 1, BytesIn: 2e6, Time: time.Millisecond},
		PassedPrefix + "refused\nin full": {Launches: 1, PassedThrough: 1, Time: time.Millisecond},
	} {
		k := NewKernel("blur")
		k.Counts = counts
		k.AddReason(reason, counts.Launches-counts.Split)
		k.AddDevice(Device{Name: "GPU", Backend: "opencl", WorkItems: 10})
		total.Add(&Summary{Counts: counts, Kernels: []*Kernel{k}})
	}
	const want = `hpart: 4 launches, 1 split, 1 passed through; 2.0 MB in, 0.0 out
  blur: 4 launches in 2ms, 1 split; GPU (opencl) 100%; 2.0 MB in, 0.0 out; too small
hpart: blur: 1 launch passed through: refused
`
	if got := total.Text(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
