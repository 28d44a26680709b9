package graph

import (
	"iter"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A GPU's driver copies ordinary memory several times slower than pinned memory, and may
// block meanwhile. So such a copy goes by way of pinned memory of the device's:
//
//	a small one   a command in a queue, like any other, on a block of the bounce buffer
//	a large one   a synchronous operation, which the device's stager carries out

// A hostCopy moves bytes between a window and the host's memory of any buffer.
type hostCopy struct {
	direction opencl.Direction
	window    *window
	host      *Buffer
	strides   []stride
	route     route
	// whole, if not 0, is the bytes of a larger copy of which this is a stage.
	whole int64
	// block is its part of the bounce buffer, once it is being enqueued. It stays empty if that is full.
	block region.Span
}

// A route is what lies between the host's memory and the driver.
type route uint8

const (
	direct route = iota
	bounced
	staged
)

const bounceBytes = 4 << 20

// newHostCopy returns the operation of a copy, without its accesses.
func (g *Graph) newHostCopy(c hostCopy) *Op {
	dev := c.window.device
	op := g.newOp(dev, uploadStep)
	op.amount = bytesOf(c.strides)
	if c.direction == opencl.ToHost {
		op.step, op.attended = downloadStep, g.submission.attended
		dev.BytesOut += op.amount
	} else {
		dev.BytesIn += op.amount
	}
	op.isStage = c.whole != 0
	c.whole = max(c.whole, op.amount)
	c.route = c.chooseRoute(op.amount)
	op.name = string(op.step)
	op.synchronous = op.synchronous || c.route == staged
	op.copy = g.free.copies.take()
	op.copy.hostCopy = c
	op.command = &op.copy.hostCopy
	return op
}

func (c *hostCopy) chooseRoute(bytes int64) route {
	dev := c.window.device
	switch {
	case c.host.pinned || dev.handle.InPlace || dev.handle.Info.Synchronous || dev.handle.Info.Node() != "":
		return direct
	case dev.handle.Info.NeedsNoStaging:
		return direct
	case c.window.buffer.home == dev: // the copy keeps its place behind the user's queue
		return direct
	case bytes < smallCopy:
		return bounced
	case c.direction == opencl.ToHost || dev.handle.Info.WritesSideBySide:
		return staged
	}
	return direct
}

// sides returns a stride's rows in the window's memory, and in the host's.
func (c *hostCopy) sides(s stride) (onDevice, onHost opencl.Rows) {
	if c.direction == opencl.ToHost {
		return c.window.rows(s.from), s.to
	}
	return c.window.rows(s.to), s.from
}

// transfer returns the driver's part of a stride. If packed is not nil, that has the rows
// end to end, in the place of the host's memory.
func (c *hostCopy) transfer(s stride, packed []byte) device.Transfer {
	onDevice, onHost := c.sides(s)
	t := device.Transfer{Direction: c.direction, Memory: &c.window.memory, Rows: onDevice, Host: packed, HostPitch: onHost.Width}
	if packed == nil {
		t.Host, t.HostPitch = c.host.Host[onHost.Offset:], onHost.Pitch
	}
	return t
}

// transfers yields the driver's part of each stride. packed is as for transfer, and has them all.
func (c *hostCopy) transfers(strides []stride, packed []byte) iter.Seq[device.Transfer] {
	return func(yield func(device.Transfer) bool) {
		rest := packed
		for _, s := range strides {
			if !yield(c.transfer(s, rest)) {
				return
			}
			if rest != nil {
				rest = rest[s.bytes():]
			}
		}
	}
}

// enqueue gives some strides to the copy engine, or to via if that is not nil.
func (c *hostCopy) enqueue(chain *opencl.Chain, strides []stride, packed []byte, via device.Copier) error {
	for t := range c.transfers(strides, packed) {
		t.Via = via
		err := c.window.device.handle.Backend.Transfer(chain, t)
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *hostCopy) run(chain *opencl.Chain, _ *stream) error {
	w := c.window
	if w.buffer.closed && w.device == w.buffer.home {
		return c.copyClosed(chain)
	}
	return c.enqueue(chain, c.strides, c.bounceBlock(), nil)
}

// hostPart returns the host's part of a stride whose rows are packed at an offset.
func (c *hostCopy) hostPart(s stride, at int64) stride {
	if c.direction == opencl.ToHost {
		return stride{packedAt(at, s.from), s.to}
	}
	return stride{s.from, packedAt(at, s.to)}
}

// move carries out a stride from hostPart.
func (c *hostCopy) move(s stride, packed []byte, bypass bool) {
	if c.direction == opencl.ToHost {
		copyRows(c.host.Host, packed, s, bypass)
	} else {
		copyRows(packed, c.host.Host, s, bypass)
	}
}

// A bounceBuffer is a device's pinned memory for small copies. It is made at first need.
type bounceBuffer struct {
	memory  []byte
	release func()
	tried   bool
	free    ledger
}

// take returns an aligned block, or an empty one if there is no room.
func (b *bounceBuffer) take(d *device.Device, size int64) region.Span {
	if !b.tried {
		b.tried = true
		memory, release, err := d.Pin(bounceBytes)
		if err == nil { // or else the driver copies ordinary memory
			b.memory, b.release = memory, release
			b.free.add(region.Set{{End: bounceBytes}})
		}
	}
	size = (size + windowAlign - 1) &^ (windowAlign - 1)
	for span := range b.free.overlapping(region.Span{End: bounceBytes}) {
		if span.Len() >= size {
			span.End = span.Start + size
			b.free.remove(region.Set{span})
			return span
		}
	}
	return region.Span{}
}

func (c *hostCopy) bounceBlock() []byte {
	if c.block.Len() == 0 {
		return nil
	}
	return c.window.device.bounce.memory[c.block.Start:c.block.End]
}

func (c *hostCopy) moveBounced() {
	done := int64(0)
	for _, s := range c.strides {
		c.move(c.hostPart(s, done), c.bounceBlock(), false)
		done += s.bytes()
	}
}

// bounces reports whether the operation is a copy by way of the bounce buffer.
func (op *Op) bounces() bool { return op.copy != nil && op.copy.hostCopy.route == bounced }

// isStaged reports whether the operation is a copy for its device's stager.
func (op *Op) isStaged() bool { return op.copy != nil && op.copy.hostCopy.route == staged }

// beginBounce gives a copy that is about to be enqueued its block, and packs an upload.
func (op *Op) beginBounce() {
	c := &op.copy.hostCopy
	c.block = op.device.bounce.take(op.device.handle, op.amount)
	if c.block.Len() > 0 && c.direction == opencl.ToDevice {
		c.moveBounced()
	}
}

// endBounce unpacks a download that has run, and gives back the block.
func (op *Op) endBounce() {
	c := &op.copy.hostCopy
	if c.block.Len() == 0 {
		return
	}
	if op.err == nil && c.direction == opencl.ToHost {
		c.moveBounced()
	}
	op.device.bounce.free.add(region.Set{c.block})
}
