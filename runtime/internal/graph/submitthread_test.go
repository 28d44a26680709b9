package graph

import (
	"slices"
	"testing"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// The graph has no driver here, so releasing an event itself would panic.
func TestABusyThreadIsLeftTheEventsToRelease(t *testing.T) {
	dev := &deviceState{}
	s := &stream{device: dev, thread: submitThread{pending: []*Op{{}}}}
	g := &Graph{lastHandedOver: s}
	op := &Op{device: dev, events: []opencl.Event{7}}
	g.releaseEvents(op)
	if given := []opencl.Event{s.thread.nextSpent(), s.thread.nextSpent()}; op.events != nil || !slices.Equal(given, []opencl.Event{7, 0}) {
		t.Errorf("the thread is given %v, and the operation keeps %v", given, op.events)
	}
}
