package graph

import (
	"cmp"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// A kernelCommand is a piece's arguments, kept until it is enqueued.
type kernelCommand struct {
	device.Invocation
	shape  region.Launch
	values []byte
	uses   []use
	device *deviceState
	// strays is what native code has tried outside its memory.
	strays native.Strays
}

func (g *Graph) kernelOp(l *Launch, piece int) *Op {
	s, part := &g.submission, &l.Parts[piece]
	dev := g.devices[part.Device]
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
	c.shape.Args, c.device = args, dev
	c.uses = append(c.uses[:0], s.uses[piece*len(l.Views):][:len(l.Views)]...)
	c.Invocation = device.Invocation{
		Kernel: l.Kernel, Range: &c.shape, Local: l.Local, Args: append(c.Args[:0], l.Args...),
		Built: part.Kernel, Slice: l.Plan.Pieces[piece].Slice, Group: part.Group, Windows: c.Windows[:0], Pool: g.Pool,
	}

	op := g.newOp(dev, kernelStep)
	op.kernel = dev.kernel(l.Kernel)
	op.synchronous = part.Kernel.Synchronous()
	c.Threads = cmp.Or(part.Cores, part.Kernel.Cores)
	if op.synchronous && slices.ContainsFunc(l.Parts, func(p Part) bool { return !p.Kernel.Synchronous() }) {
		c.Threads = device.BesideDriver(c.Threads)
	}
	op.name = l.Kernel.Name
	op.command = c
	op.cores = part.Cores
	op.lock = part.Kernel.Lock
	op.seconds = part.Seconds
	op.timed = l.Timed
	op.piece = piece
	if g.Trace != nil {
		op.amount = c.WorkGroups()
	}
	for i := range c.uses {
		u := &c.uses[i]
		op.access(access{region: u.in, at: u.at, image: u.image})
	}
	for i := range c.uses {
		u := &c.uses[i]
		op.access(access{region: u.out, at: u.at, write: true, image: u.image})
	}
	if dev.adopted != nil && len(s.adopted) > 0 && !dev.adopted.unordered && part.Cores == 0 {
		op.stream = dev.adopted
	}
	dev.Kernels++
	if op.timed != nil {
		g.timed = append(g.timed, op)
	}
	return op
}

func (c *kernelCommand) run(chain *opencl.Chain, s *stream) error {
	err := c.locate()
	if err != nil {
		return err
	}
	if s == nil {
		return c.start(nil, nil)
	}
	return c.start(chain, s.info)
}

// start needs no lock. The command must have been located.
func (c *kernelCommand) start(chain *opencl.Chain, info *opencl.DeviceInfo) (err error) {
	c.Info = info
	c.strays, err = c.Run(chain)
	return err
}

// fingerprint appends all that start depends on. The command must have been located.
func (c *kernelCommand) fingerprint(print []int64) []int64 {
	r := &c.shape
	print = append(print, int64(uintptr(unsafe.Pointer(c.Built))), int64(opencl.MemEpoch()), int64(c.Local), int64(r.Dims))
	for _, sizes := range [...]*[3]int64{&r.Global, &r.Local, &r.Offset, &c.Group, &c.Slice.Lo, &c.Slice.Hi} {
		print = append(print, sizes[0], sizes[1], sizes[2])
	}
	for i, arg := range c.Args {
		print = append(print, r.Args[i].Size, int64(arg.Buffer), arg.Offset, int64(arg.Sampler[0])<<32|int64(arg.Sampler[1]), int64(arg.Sampler[2]))
	}
	for i := range c.Windows {
		print = append(print, int64(c.Windows[i].Mem), c.Windows[i].Origin)
	}
	for rest := c.values; len(rest) > 0; {
		var word [8]byte
		rest = rest[copy(word[:], rest):]
		print = append(print, int64(binary.LittleEndian.Uint64(word[:])))
	}
	return print
}

// locate finds the window of each of the kernel's buffers.
func (c *kernelCommand) locate() error {
	c.Windows = c.Windows[:0]
	for i := range c.uses {
		w, err := c.window(&c.uses[i])
		if err != nil {
			return err
		}
		if im := c.uses[i].image; im != nil {
			w.Mem, w.Image = im.memory.Mem, &im.format
		}
		c.Windows = append(c.Windows, w)
	}
	return nil
}

// window returns where the kernel finds a buffer. One that the piece does not touch must still
// differ from null, and from another.
func (c *kernelCommand) window(u *use) (_ device.Window, err error) {
	dev, onHost := c.device, c.Built.Synchronous()
	switch {
	case u.window != nil:
		return device.Window{Mem: u.window.memory.Mem, Bytes: u.window.memory.Bytes, Origin: u.window.origin - u.offset}, nil
	case u.at == nowhere && onHost:
		return device.Window{Bytes: u.buffer.Host[:0], Origin: -u.offset}, nil
	case u.at == nowhere:
		if dev.blank.Mem == 0 {
			dev.blank, err = dev.handle.ExactBuffer(windowAlign)
		}
		return device.Window{Mem: dev.blank.Mem, Origin: -int64(u.buffer.address()) - u.offset}, err
	case onHost:
		return device.Window{Bytes: u.buffer.Host, Origin: -u.offset}, nil
	}
	if dev.anchorQueue == nil {
		dev.anchorQueue, err = dev.handle.Queue()
		if err != nil {
			return device.Window{}, err
		}
	}
	return dev.anchorQueue.HostWindow(u.buffer.Host, -u.offset)
}
