package dropin

import (
	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/cmd/internal/dropin/driver"
	"github.com/hpart/hpart/compiler/region"
	hpart "github.com/hpart/hpart/runtime"
)

// A passage is a launch that is passed through: a task of the host's that runs the program's own
// code on the best device. A device with memory of its own works on mirrors, and any other in place.
type passage struct {
	*launch
	driverArgs []driver.Arg
	uses       []hpart.Use
	mirrored   []mirrorUse
	after      []*hpart.Job
}

// A mirrorUse is what one argument needs of a mirror.
type mirrorUse struct {
	*mirror
	// upload has the bytes that must go up first, and written those that the kernel may write.
	upload, written region.Set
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
	for _, a := range p.args {
		if a.memory == nil || !p.isMirrored(a.memory) {
			continue
		}
		if err := a.memory.root().readyMirror(); err != nil {
			return nil, err
		}
	}
	for i := range p.args {
		p.addArgument(i)
	}
	p.driverArgs = append(p.driverArgs, p.hidden...)
	job := machine.untimed.After(p.after...).Go(func() error { return p.run(built) }, p.uses...)
	for _, use := range p.mirrored {
		use.ahead = use.ahead.Union(use.written)
		use.last = job
	}
	// On a device that says its memory is the host's, programs touch what they have mapped at any time.
	for _, use := range p.mirrored {
		if machine.limits.hostMemory && len(exposedIn(use.host)) > 0 {
			use.recall(use.setOf(use.host), hpart.Write)
			job = machine.untimed.After(job, use.last).Marker()
		}
	}
	return job, nil
}

func (p *passage) run(built *driver.Kernel) error {
	for _, use := range p.mirrored {
		err := use.Write(use.host, use.upload)
		if err != nil {
			return err
		}
	}
	return built.Run(p.over, p.driverArgs, p.indirect)
}

// isMirrored also has a kernel that strays meet the neighbours that it would on the driver alone:
// the driver's own allocations, or the rest of what the program has lent. Those of hpart's blocks
// are other buffers, Go's runtime, or no memory at all.
func (p *passage) isMirrored(m *memory) bool {
	return !isShared(m.host) && (machine.best.hasMemory || p.strays && m.host != m.data)
}

func (p *passage) addArgument(i int) {
	arg, m := p.args[i].forPassing(), p.args[i].memory
	if m != nil {
		arg.ReadOnly = !p.mayWrite(i)
		reach := arg.Host
		if p.strays && m.kind == cl.MemObjectBuffer {
			reach = m.root().bytes()
		}
		if p.isMirrored(m) {
			p.useMirror(m.root().mirror, reach, &arg)
		} else {
			p.useHost(m, reach, &arg)
		}
	}
	p.driverArgs = append(p.driverArgs, arg)
}

func (p *passage) useHost(m *memory, reach []byte, arg *driver.Arg) {
	access := accessFor(!arg.ReadOnly)
	m.at(reach).recall(access)
	p.uses = append(p.uses, hpart.RawUse(pointerOf(reach), len(reach), access))
}

func (p *passage) useMirror(r *mirror, reach []byte, arg *driver.Arg) {
	arg.Mirror = r.Memory
	arg.Offset = int(r.spanOf(arg.Host).Start)
	use := mirrorUse{mirror: r, upload: r.stale.Intersect(r.setOf(reach))}
	if !arg.ReadOnly {
		use.written = r.setOf(reach)
	}
	if len(use.upload) > 0 {
		r.stale = r.stale.Subtract(use.upload)
		p.uses = append(p.uses, hpart.Reads(r.hullOf(use.upload)))
		p.passedIn += use.upload.Bytes()
	}
	p.mirrored = append(p.mirrored, use)
	p.after = append(p.after, r.last)
}

// accessFor returns that of a command which needs the bytes as they are.
func accessFor(writes bool) hpart.Access {
	if writes {
		return hpart.Write
	}
	return hpart.Read
}
