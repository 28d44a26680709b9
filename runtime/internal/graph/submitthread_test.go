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
	g.releaseEvents(dev, 7)
	if given := []opencl.Event{s.thread.nextSpent(), s.thread.nextSpent()}; !slices.Equal(given, []opencl.Event{7, 0}) {
		t.Errorf("the thread is given %v", given)
	}
}
