package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/schedule"
)

// A shape is what is known of the launches that have one key.
type shape struct {
	kernel  *Kernel
	policy  *Policy
	code    Code
	devices []Device
	// resident says that the data stays on the devices. comesHome says that the launch has to
	// run as one on the host's data all the same.
	resident, comesHome bool
	// adapts says that measured times may decide where it runs.
	adapts bool
	// memory is its kind of memory, or "" if it has much of two.
	memory sweepfile.Memory
	dims   int
	weight int

	// leftOut says why each device cannot take part, or "". usable lists those that can.
	leftOut []string
	usable  []int
	// local and localChoice are the launch's, unless the policy has chosen a size for all devices.
	local       [3]int64
	localChoice launch.LocalChoice
	// blocker says why it must run in one piece, or "".
	blocker string
	// needsWarp says that it may rely on work-items running in step.
	needsWarp bool

	// forecast is for the usable devices. It is nil if the model had no choice to make.
	forecast *model.Forecast
	// rerouted is what its first layout asked for, if that has a tactic.
	rerouted split
	// modelled has the model's layout for data on the host, or the candidates for resident
	// data, the fastest first. No measurement enters them, so they outlast Forget.
	modelled []*layout

	// streaks counts the failures that its launches have seen.
	streaks streaks

	mu sync.Mutex
	// checked has the contents of buffers with which it last passed checkOverruns.
	checked []region.Probes
	record  record
	learned
}

// learned is what Forget drops of a shape.
type learned struct {
	epoch    int64
	launches int
	// elapsed is about the seconds that its launches up to number elapsedTo have run, builds aside.
	elapsed   float64
	elapsedTo int
	// fastest is the least seconds of a timed launch after the first, or 0.
	fastest float64
	// latest is the layout of its last launch.
	latest *layout
	// Its timing last began at timedAt, with launch number timedFrom.
	timedAt   time.Duration
	timedFrom int

	failures  failures
	placement placement
	search    *search
	// untunable says that there will be no search.
	untunable bool
	groups    *groupSearch
	// taughtLocal is the local size that an earlier shape found best, or zeros.
	taughtLocal [3]int64
}

// newShape filters the devices for a request, and plans what the model would do. failed is
// nil, or has reasons to leave devices out.
func (k *Kernel) newShape(r *Request, failed []string, urgent bool) (*shape, error) {
	p := k.Policy
	s := &shape{
		kernel:   k,
		policy:   p,
		code:     k.NewCode(r, urgent),
		resident: r.Resident != nil,
		dims:     r.Launch.Range.Dims,
		adapts:   p.Adapt && !p.Tracing && !p.Reference && !k.Analysis.KeepsState && r.Schedule == schedule.Steal && len(r.Split) == 0 && r.Cores <= 0,
	}
	s.epoch = -1
	s.memory = sweepfile.Managed
	if !s.resident {
		s.memory = memoryOf(r.Launch)
	}
	err := s.settle(r, failed)
	var none *NoDevice
	if errors.As(err, &none) && !urgent && s.code.CouldWait() {
		return k.newShape(r, failed, true)
	}
	return s, err
}

func (s *shape) settle(r *Request, failed []string) error {
	p, err := s.filter(r, failed)
	if err != nil {
		return err
	}
	if err := p.checkOverruns(); err != nil {
		return err
	}
	if s.resident {
		s.weight = residentWeight
		s.comesHome = s.mustComeHome(r.Launch)
		if !s.comesHome {
			s.modelled, err = p.candidates()
		}
		return err
	}
	first, err := p.firstLayout()
	if err != nil {
		return err
	}
	first = p.withTactic(first)
	s.modelled = []*layout{first}
	s.weight = max(len(first.plan.Pieces), hostWeight)
	return nil
}

// filter finds the usable devices, and the local size and blocker that go with them.
//
// A device that has failed is left out last. So a launch that needs a warp fails with its
// GPU, and does not move to a device on which its results could differ.
func (s *shape) filter(r *Request, failed []string) (*planner, error) {
	s.devices = s.code.Devices()
	s.leftOut = make([]string, len(s.devices))
	for {
		for d := range s.devices {
			s.leftOut[d] = cmp.Or(s.leftOut[d], s.devices[d].Unfit)
		}
		if err := s.listUsable(); err != nil {
			return nil, err
		}
		s.chooseLocal(r.Launch)
		p := s.planner(r)
		s.blocker = p.findBlocker()
		s.needsWarp = s.kernel.Analysis.NeedsWarp || p.race() != ""
		if s.needsWarp && s.stateDevice() < 0 && keepToWarps(s.devices, s.leftOut) {
			continue
		}
		p.chooseVariants()
		if s.code.Specialise(r, s.local, p.evaluators(), s.leftOut) {
			continue
		}
		for d := range s.devices {
			s.leftOut[d] = cmp.Or(s.leftOut[d], s.devices[d].Failed)
		}
		for d, reason := range failed {
			s.leftOut[d] = cmp.Or(reason, s.leftOut[d])
		}
		return p, s.listUsable()
	}
}

// listUsable follows leftOut. Its error says that no device is left.
func (s *shape) listUsable() error {
	if err := s.code.Err(); err != nil {
		return err
	}
	s.usable = nil
	for d, reason := range s.leftOut {
		if reason == "" {
			s.usable = append(s.usable, d)
		}
	}
	if len(s.usable) == 0 {
		return &NoDevice{Reasons: s.leftOut}
	}
	return nil
}

// commonGroup is the work-group size to aim at when all devices need the same.
const commonGroup = 256

// chooseLocal gives a kernel that can see its local size one for all devices.
func (s *shape) chooseLocal(l *launch.Launch) {
	s.local = l.Range.Local
	s.localChoice = l.LocalChoice
	if l.LocalChoice != launch.Free || !l.Kernel.SeesGroups && !s.policy.Reproducible {
		return
	}
	s.localChoice = launch.Fixed
	limit := cmp.Or(s.kernel.groupLimit.Load(), commonGroup)
	for _, d := range s.usable {
		limit = min(limit, max(s.devices[d].MaxGroup, 1))
	}
	for dim := range l.Range.Dims {
		size := min(limit, l.Range.Global[dim])
		for _, d := range s.usable {
			size = min(size, max(s.devices[d].MaxLocal[dim], 1))
		}
		for l.Range.Global[dim]%size != 0 {
			size--
		}
		s.local[dim] = size
		limit /= size
	}
}

// takesLocal reports whether a device's built code runs the local size that the policy chose.
func (s *shape) takesLocal(l *launch.Launch, d int) bool {
	return s.localChoice == l.LocalChoice || s.local[0]*s.local[1]*s.local[2] <= s.code.MaxGroup(d)
}

// findBlocker says why the launch must run in one piece, or "".
func (p *planner) findBlocker() string {
	k := p.launch.Kernel
	switch {
	case p.policy.Reference:
		return "a reference run"
	case len(k.Blockers) > 0:
		return k.Blockers[0].String()
	case k.KeepsState || k.NeedsWarp:
		return fmt.Sprintf("%s: the kernel depends on the device that runs it", k.Pos)
	case p.launch.Ragged:
		return "the global size is not a multiple of the local size"
	case p.launch.ImageAlias:
		return "an image shares memory with another argument, and one of them is written"
	}
	return p.race()
}

// mustComeHome reports whether a queued launch is of a kind that only the pipeline runs.
func (s *shape) mustComeHome(l *launch.Launch) bool {
	managed := slices.ContainsFunc(l.Memory, func(m launch.Memory) bool { return m.Kind != launch.Ordinary })
	return len(l.Memory) > 0 && !managed || l.ImageAlias || l.Kernel.KeepsState || s.policy.Reference
}

// stateDevice returns the device that has the program-scope variables which the kernel uses, or -1.
func (s *shape) stateDevice() int {
	if !s.kernel.Analysis.KeepsState {
		return -1
	}
	return int(s.kernel.Program.stateOn.Load()) - 1
}

// holdState ties the program's variables to a device, unless they are tied to another.
func (s *shape) holdState(d int) bool {
	if s.kernel.Analysis.KeepsState {
		s.kernel.Program.stateOn.CompareAndSwap(0, int32(d+1))
		return s.stateDevice() == d
	}
	return true
}
