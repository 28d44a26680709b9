package graph

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/launch"
)

// freeLists has objects for the submissions to come.
type freeLists struct {
	// ops and copies are zeroed. New ones are made before a wait, when the host has time:
	// after it the device is idle, and new memory is seldom in a cache.
	ops    freeList[Op]
	copies freeList[copyState]
	// commands are used again, with their slices.
	commands freeList[kernelCommand]
}

type freeList[T any] []*T

func (l *freeList[T]) take() *T {
	last := len(*l) - 1
	if last < 0 {
		return new(T)
	}
	next := (*l)[last]
	(*l)[last] = nil
	*l = (*l)[:last]
	return next
}

func (l *freeList[T]) fill() {
	const enough = 4
	for len(*l) < enough {
		*l = append(*l, new(T))
	}
}

// newKernelCommand returns a command for a piece of a launch.
//
// A launch keeps its command for as long as it is held up. So while launches pile up, none
// comes back, and new ones are made many at a time, each with room for the launch's arguments.
func (g *Graph) newKernelCommand(l *Launch) *kernelCommand {
	const maxBatch = 128
	if len(g.free.commands) > 0 {
		return g.free.commands.take()
	}
	valueBytes := 0
	for i := range l.Args {
		if l.Kernel.Params[i].Kind == artifact.Value {
			valueBytes += len(l.Range.Args[i].Data)
		}
	}
	valueBytes = (valueBytes + valueAlign - 1) &^ (valueAlign - 1)
	batch := make([]kernelCommand, min(g.open+1, maxBatch))
	given, args := carve[region.Arg](len(batch), len(l.Args)), carve[launch.Slot](len(batch), len(l.Args))
	values, uses := carve[byte](len(batch), valueBytes), carve[use](len(batch), len(l.Views))
	windows := carve[device.Window](len(batch), len(l.Views))
	for i := range batch {
		c := &batch[i]
		c.shape.Args, c.Args = given.room(i), args.room(i)
		c.values, c.uses = values.room(i), uses.room(i)
		c.Windows = windows.room(i)
		g.free.commands = append(g.free.commands, c)
	}
	return g.free.commands.take()
}

// valueAlign keeps each command's values as aligned as an allocation of their own would be.
const valueAlign = 16

// A slab is one allocation that has room for several slices.
type slab[T any] struct {
	all  []T
	each int
}

func carve[T any](slices, each int) slab[T] { return slab[T]{make([]T, slices*each), each} }

// room returns the i-th slice, empty.
func (s slab[T]) room(i int) []T { return s.all[i*s.each : i*s.each : (i+1)*s.each] }

// recycle takes back the command of an operation that no longer needs it.
func (g *Graph) recycle(op *Op) {
	const maxFree = 1024
	c, ok := op.command.(*kernelCommand)
	if ok {
		clear(c.uses)
		clear(c.Windows)
	}
	if ok && len(g.free.commands) < maxFree {
		g.free.commands = append(g.free.commands, c)
	}
	op.command = nil
}

// reclaim returns the event for the operation that was submitted last, to which only its
// submission refers. One that has already succeeded, and has no more to tell, is used again.
func (g *Graph) reclaim(op *Op) *Op {
	last := len(g.ops) - 1
	if !op.unrecorded || op.err != nil || op.job != nil || len(g.timed) > 0 || g.ops[last] != op {
		return op
	}
	g.ops[last] = nil
	g.ops = g.ops[:last]
	*op = Op{}
	g.free.ops = append(g.free.ops, op)
	return g.succeeded
}
