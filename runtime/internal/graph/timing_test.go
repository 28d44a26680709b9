package graph

import (
	"testing"
	"time"
)

func TestASamplesEndLeavesOutThePausesOfTheProgram(t *testing.T) {
	const pause = time.Hour
	g := New(Config{})
	sampleEnd := func() float64 {
		now := time.Since(g.epoch)
		g.record(&Op{timed: t}, 0, now, now)
		return g.Samples(nil)[0].End
	}
	g.Marker(Order{})
	g.epoch = g.epoch.Add(-pause) // nothing is open meanwhile
	user := g.NewUserOp()
	g.Marker(Order{Jobs: []*Op{user}})
	if end := sampleEnd(); end > pause.Seconds()/2 {
		t.Errorf("after a pause, a sample ends at %g s", end)
	}
	g.epoch = g.epoch.Add(-pause) // this time an operation is open
	g.Marker(Order{})
	if end := sampleEnd(); end < pause.Seconds() || end > 1.5*pause.Seconds() {
		t.Errorf("after an hour of work, a sample ends at %g s", end)
	}
}
