package graph

import (
	"cmp"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/pipeline"
)

// A kernelCommand is a piece's arguments, kept until it is enqueued.
type kernelCommand struct {
	pipeline.Invocation
	shape  region.Launch
	values []byte
	slice  region.Slice
	uses   []use

	node  *node
	sites []site // for each use
	chain *opencl.Chain
	// For native code:
	windows []pipeline.Window
	threads int

	// last is how it was started, for a feeder that has it again.
	last enqueued
}

// An enqueued is a kernel whose arguments were set, and its ranges.
type enqueued struct {
	instance *device.Instance
	// loan is the instance's at that time.
	loan        int64
	boxes       int
	size, local [3]int64
}

// A site is where a kernel finds a buffer.
type site struct {
	mem      opencl.Mem
	distance int64
}

func (g *Graph) kernelOp(l *Launch, piece int) *Op {
	s, part := &g.submission, &l.Parts[piece]
	n := g.nodes[part.Device]
	c := g.newKernelCommand(l)
	args := append(c.shape.Args[:0], l.Range.Args...)
	c.shape, c.values = *l.Range, c.values[:0]
	for i := range args {
		start := len(c.values)
		if l.Kernel.Params[i].Kind == artifact.Value {
			c.values = append(c.values, args[i].Data...)
		}
		args[i].Data = c.values[start:len(c.values):len(c.values)]
	}
	c.shape.Args, c.slice, c.node, c.last = args, l.Plan.Pieces[piece].Slice, n, enqueued{}
	c.uses = append(c.uses[:0], s.uses[piece*len(l.Views):][:len(l.Views)]...)
	c.Invocation = pipeline.Invocation{
		Kernel: l.Kernel, Range: &c.shape, Local: l.Local, Args: append(c.Args[:0], l.Args...),
		Device: n.device, Built: part.Kernel, Group: part.Group,
	}

	op := g.newOp(n, kernelStep)
	op.kernel = n.kernel(l.Kernel)
	op.native = part.Kernel.Native != nil
	c.threads = cmp.Or(part.Cores, part.Kernel.Cores)
	if op.native && slices.ContainsFunc(l.Parts, func(p Part) bool { return p.Kernel.Native == nil }) {
		c.threads = pipeline.BesideDriver(c.threads)
	}
	op.name, op.command, op.cores, op.turn = l.Kernel.Name, c, part.Cores, part.Kernel.Lock
	op.seconds, op.timed, op.part = part.Seconds, l.Timed, piece
	op.amount = max(c.slice.Items()/(c.shape.Local[0]*c.shape.Local[1]*c.shape.Local[2]), 1)
	for i := range c.uses {
		op.reads(c.uses[i].in, c.uses[i].at)
	}
	for i := range c.uses {
		op.writes(c.uses[i].out, c.uses[i].at)
	}
	if n.adopted != nil && len(s.adopted) > 0 && !n.adopted.unordered && part.Cores == 0 {
		op.stream = n.adopted
	}
	if n.Kernels++; op.timed != nil {
		g.timed = append(g.timed, op)
	}
	return op
}

func (c *kernelCommand) enqueue(g *Graph, s *stream) error {
	if err := c.locate(); err != nil {
		return err
	}
	return c.start(g.chain, s.info)
}

// start needs no lock.
func (c *kernelCommand) start(chain *opencl.Chain, info *opencl.DeviceInfo) (err error) {
	key := uint64(c.slice.Lo[0] + c.slice.Lo[1] + c.slice.Lo[2])
	for _, at := range c.sites {
		key = (key + uint64(at.mem) + uint64(at.distance)) * mixer
	}
	if c.Instance, err = c.Built.GetFor(key | 1); err != nil {
		return err
	}
	defer c.Built.Put(c.Instance)
	c.Info, c.chain, c.Caller = info, chain, &chain.Caller
	last := c.last
	c.last = enqueued{}
	if last.instance != c.Instance || last.loan != c.Instance.Uses-1 || last.boxes != 1 {
		err = c.Enqueue(c, c.slice)
	} else if err = c.Device.Try(device.Run); err == nil { // nobody has had it since
		err = c.Start(c.Instance.Handle, last.size, last.local)
	}
	if err == nil {
		c.last.instance, c.last.loan = c.Instance, c.Instance.Uses
	}
	return err
}

// fingerprint appends all that start depends on. The command must have been located.
func (c *kernelCommand) fingerprint(print []int64) []int64 {
	r := &c.shape
	print = append(print, int64(uintptr(unsafe.Pointer(c.Built))), int64(opencl.MemEpoch()), int64(c.Local), int64(r.Dims))
	for _, sizes := range [...]*[3]int64{&r.Global, &r.Local, &r.Offset, &c.Group, &c.slice.Lo, &c.slice.Hi} {
		print = append(print, sizes[0], sizes[1], sizes[2])
	}
	for i, arg := range c.Args {
		print = append(print, r.Args[i].Size, int64(arg.Buffer), arg.Offset, int64(arg.Sampler[0])<<32|int64(arg.Sampler[1]), int64(arg.Sampler[2]))
	}
	for _, at := range c.sites {
		print = append(print, int64(at.mem), at.distance)
	}
	for rest := c.values; len(rest) > 0; {
		var word [8]byte
		rest = rest[copy(word[:], rest):]
		print = append(print, int64(binary.LittleEndian.Uint64(word[:])))
	}
	return print
}

// Locate is part of pipeline.Site.
func (c *kernelCommand) Locate(buffer int) (opencl.Mem, int64, error) {
	return c.sites[buffer].mem, c.sites[buffer].distance, nil
}

func (c *kernelCommand) locate() error {
	c.sites = c.sites[:0]
	for i := range c.uses {
		mem, distance, err := c.node.locate(&c.uses[i])
		if err != nil {
			return err
		}
		c.sites = append(c.sites, site{mem, distance})
	}
	return nil
}

func (n *node) locate(u *use) (_ opencl.Mem, distance int64, err error) {
	if u.window != nil {
		return u.window.memory.Mem, u.offset - u.window.origin, nil
	}
	if u.at == nowhere { // the piece touches none of it, but can tell it from null and from another
		if n.blank.Mem == 0 {
			n.blank, err = n.device.ExactBuffer(windowAlign)
		}
		return n.blank.Mem, int64(u.buffer.address()) + u.offset, err
	}
	if n.lane == nil {
		if n.lane, err = n.device.Queue(); err != nil {
			return 0, 0, err
		}
	}
	anchor, address, err := n.lane.Anchor()
	return anchor, int64(u.buffer.address()-address) + u.offset, err
}

// Start is part of pipeline.Site.
func (c *kernelCommand) Start(kernel opencl.Kernel, size, local [3]int64) error {
	c.last.boxes, c.last.size, c.last.local = c.last.boxes+1, size, local
	return c.chain.Kernel(kernel, c.shape.Dims, c.shape.Offset, size, local)
}
