package graph

import (
	"slices"
	"testing"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A board books launches on the tiles of one buffer in a device's queues, and runs none.
type board struct {
	device *deviceState
	buffer *Buffer
	lastID int64
	// items is the size of each launch.
	items int64
}

func newBoard(queues int) *board {
	dev := &deviceState{handle: &device.Device{Info: &opencl.DeviceInfo{ComputeUnits: 100, Capabilities: opencl.Capabilities{KernelQueues: queues}}}}
	for range queues {
		s := dev.newStream(0, nil)
		s.computes, dev.compute = true, append(dev.compute, s)
	}
	return &board{device: dev, buffer: (&Graph{devices: []*deviceState{dev}}).newBuffer(make([]byte, 1<<10))}
}

// launch returns the number of the queue that a launch joins.
func (b *board) launch(k *kernel, written int64, read ...int64) int {
	tile := func(i int64) *part { return b.buffer.part(region.Set{{Start: i, End: i + 1}}) }
	uses := []use{{bound: &bound{out: tile(written)}, at: 1}}
	for _, i := range read {
		uses = append(uses, use{bound: &bound{in: tile(i)}, at: 1})
	}
	s := b.device.queueFor(uses, b.items, false)
	b.lastID++
	op := &Op{id: b.lastID, device: b.device, kernel: k}
	s.add(op)
	access{region: tile(written), at: 1, write: true}.record(op)
	return s.number
}

func TestEachRowOfTilesKeepsToOneQueue(t *testing.T) {
	const rows = 8
	b, factor, solve, update := newBoard(rows-1), new(kernel), new(kernel), new(kernel)
	at := func(row, column int64) int64 { return row*rows + column }
	for step := range int64(rows) {
		for column := step; column < rows; column++ {
			for row := column; row < rows; row++ {
				own, queue := at(row, column), 0
				switch {
				case column > step:
					queue = b.launch(update, own, own, at(row, step), at(column, step))
				case row > step:
					queue = b.launch(solve, own, own, at(step, step))
				default:
					queue = b.launch(factor, own, own)
				}
				if want := max(int(row)-1, 0); queue != want {
					t.Fatalf("step %d: tile %d, %d went to queue %d, not %d", step, row, column, queue, want)
				}
			}
		}
	}
}

func TestKernelsThatFillTheDeviceKeepToOneQueue(t *testing.T) {
	b := newBoard(4)
	b.items = 1 << 20
	for range 3 {
		queues := []int{b.launch(new(kernel), 1, 0), b.launch(new(kernel), 2, 0), b.launch(new(kernel), 0, 1, 2)}
		if slices.Max(queues) != 0 {
			t.Fatalf("a step went to the queues %v", queues)
		}
	}
}

func TestAFanSpreadsAndAChainDoesNot(t *testing.T) {
	b, k, counts := newBoard(4), new(kernel), make([]int, 4)
	b.launch(k, 0)
	for i := range int64(100) {
		counts[b.launch(k, 1+i, 0)]++
	}
	if slices.Min(counts) < 15 {
		t.Errorf("the queues got %v of the launches that read one result", counts)
	}
	// The two ends of the chain were last written in different queues.
	first := b.launch(k, 2, 1)
	for i := range int64(10) {
		if queue := b.launch(k, 1+i%2, 2-i%2); queue != first {
			t.Fatalf("launch %d of a chain went to queue %d, not %d", i, queue, first)
		}
	}
}
