package dropin

import (
	"slices"
	"sync"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/cmd/internal/dropin/driver"
	hpart "github.com/hpart/hpart/runtime"
)

// A launch that is passed through runs the program's own code on the best device, as a task of
// the host's. If that device has memory of its own, each buffer gets a mirror there, which the
// runtime knows nothing of. The bytes stay in it until another kind of command recalls them:
//
//	write x    pass x y     pass y x    read x     pass x y
//	           x, y go up               x is home
//
// Images get no mirror, and nor do buffers whose address the program knows.

// A mirror is the best device's copy of all of a buffer.
type mirror struct {
	buffer *driver.Buffer

	mu sync.Mutex
	// current says that it has the buffer's bytes, and ahead that the runtime lacks them.
	current, ahead bool
	// last is the latest job to use it, or nil.
	last *hpart.Job
}

// mirroring is held for writing while a launch that is passed through is queued, and for reading
// from a recall until the command that needed it is.
var mirroring sync.RWMutex

// recall gives the runtime the true bytes of a memory, for a command that may write them.
func (m *memory) recall(writes bool) {
	root := m.root()
	r := root.mirror
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ahead {
		bytes := root.bytes()
		r.last = machine.untimed.After(r.last).Go(func() error { return r.buffer.Read(bytes) }, hpart.Overwrites(bytes))
		r.ahead = false
		machine.tally.countRecall(len(bytes))
	}
	r.current = r.current && !writes
}

func (r *mirror) release() {
	if r.last != nil {
		_ = r.last.Wait() // whatever needed its results has had its failure
	}
	r.buffer.Release()
}

// recallAll recalls the memories that a command other than a launch holds.
func recallAll(kind uint32, holds []resource) {
	for _, r := range holds {
		if m, ok := r.(*memory); ok {
			m.recall(kind != cl.CommandReadBuffer && kind != cl.CommandReadBufferRect)
		}
	}
}

// A passage is what the task of a launch that is passed through needs.
type passage struct {
	*launch
	driverArgs []driver.Arg
	uses       []hpart.Use
	// mirrored has the buffers whose mirrors it uses, and stale those of them that must go up first.
	mirrored, stale []*memory
	after           []*hpart.Job
}

func (l *launch) passThrough() error {
	built, err := l.onDriver()
	if err != nil {
		return err
	}
	p := &passage{launch: l}
	job, err := p.queue(built)
	if err != nil {
		return err
	}
	return job.Wait()
}

func (p *passage) queue(built *driver.Kernel) (*hpart.Job, error) {
	mirroring.Lock()
	defer mirroring.Unlock()
	for i := range p.args {
		err := p.addArgument(i)
		if err != nil {
			return nil, err
		}
	}
	p.driverArgs = append(p.driverArgs, p.hidden...)
	job := machine.untimed.After(p.after...).Go(func() error { return p.run(built) }, p.uses...)
	for i := range p.args {
		if arg := &p.driverArgs[i]; arg.Mirror != nil {
			r := p.args[i].memory.root().mirror
			r.current = true
			r.ahead = r.ahead || !arg.ReadOnly
			r.last = job
		}
	}
	return job, nil
}

func (p *passage) run(built *driver.Kernel) error {
	for _, root := range p.stale {
		err := root.mirror.buffer.Write(root.bytes())
		if err != nil {
			return err
		}
	}
	return built.Run(p.over, p.driverArgs, p.indirect)
}

func (p *passage) addArgument(i int) (err error) {
	arg, m := p.args[i].forPassing(), p.args[i].memory
	switch {
	case m == nil:
	case p.mayMirror(m.root()):
		err = p.useMirror(m.root())
		if err != nil {
			return err
		}
		arg.Mirror, arg.Offset = m.root().mirror.buffer, m.offset
	default:
		m.recall(true)
		p.useHost(&arg)
	}
	p.driverArgs = append(p.driverArgs, arg)
	return nil
}

func (p *passage) useHost(arg *driver.Arg) {
	use := hpart.Writes(arg.Memory)
	if arg.ReadOnly {
		use = hpart.Reads(arg.Memory)
	}
	p.uses = append(p.uses, use)
	if machine.best.hasMemory {
		p.passedIn += int64(len(arg.Memory))
		p.passedOut += int64(len(arg.Memory)) * int64(boolean(!arg.ReadOnly))
	}
}

func (p *passage) mayMirror(root *memory) bool {
	isImageOfIt := func(a argument) bool {
		return a.memory != nil && a.memory.kind != cl.MemObjectBuffer && a.memory.root() == root
	}
	return slices.Contains(p.mirrored, root) ||
		machine.best.hasMemory && !slices.ContainsFunc(p.args, isImageOfIt) && len(exposedIn(root.bytes())) == 0
}

func (p *passage) useMirror(root *memory) error {
	if slices.Contains(p.mirrored, root) {
		return nil
	}
	if root.mirror == nil {
		buffer, err := machine.best.NewBuffer(len(root.bytes()))
		if err != nil {
			return err
		}
		root.mirror = &mirror{buffer: buffer}
	}
	r := root.mirror
	if r.last != nil && r.last.Err() != nil && !r.ahead { // the runtime knows what is lost
		r.current = false
		r.last = nil
	}
	p.mirrored = append(p.mirrored, root)
	p.after = append(p.after, r.last)
	if !r.current {
		p.stale = append(p.stale, root)
		p.uses = append(p.uses, hpart.Reads(root.bytes()))
		p.passedIn += int64(len(root.bytes()))
	}
	return nil
}
