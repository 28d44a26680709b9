package policy

import (
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/schedule"
)

// A split asks for a layout. Its slices have an entry for each of the context's devices.
type split struct {
	// shares are weights. cores may be nil, and is 0 for a whole device.
	shares []float64
	cores  []int
	// schedule deals out the pieces of a launch on the host's data.
	schedule schedule.Policy
	// along, if not 0, is one more than the dimension in which to cut resident data.
	along int
	// path is one of model.PathTactics, or none.
	path model.Tactic
}

// A layout is one way to run a shape.
type layout struct {
	asked   split
	plan    *plan.Plan
	targets []Target
	// shares has the part of the work-items with which each target starts.
	shares []float64
	reason string
	tactic model.Tactic
	built  bool
	index  indexState

	// For resident data: the predicted seconds of each target, and of the exchange that
	// follows them.
	seconds  []float64
	exchange float64
	// tooLarge says that some device cannot hold its part, and refused that one has had no room for it.
	tooLarge, refused bool
	// staged says that stagesOf has made stages, which may be nil.
	staged bool
	stages *plan.Plan
}

func (l *layout) hasRoom() bool { return !l.tooLarge && !l.refused }

// A planner makes layouts for a shape, from one of its launches.
type planner struct {
	*shape
	request *Request
	launch  *launch.Launch
	// sizes is the launch's Range with the shape's local size, and its own Args.
	sizes region.Launch
	// evaluated has an evaluator of sizes for each variant.
	evaluated []*region.Evaluator
}

func (s *shape) planner(r *Request) *planner {
	p := &planner{shape: s, request: r, launch: r.Launch, sizes: r.Launch.Range}
	p.sizes.Local = s.local
	p.sizes.Args = slices.Clone(p.sizes.Args)
	return p
}

// evaluators returns one for each variant, none of which has read a buffer.
func (p *planner) evaluators() []*region.Evaluator {
	for _, variant := range p.launch.Kernel.Variants[len(p.evaluated):] {
		p.evaluated = append(p.evaluated, region.New(variant, &p.sizes))
	}
	for _, evaluator := range p.evaluated {
		evaluator.Reset()
	}
	return p.evaluated
}

// alone returns the split that gives one device everything.
func (s *shape) alone(d int, cores []int) split {
	shares := make([]float64, len(s.devices))
	shares[d] = 1
	return split{shares: shares, cores: cores}
}

// spread returns weights for the usable devices as weights for all.
func (s *shape) spread(weights []float64) []float64 {
	all := make([]float64, len(s.devices))
	for i, d := range s.usable {
		all[d] = weights[i]
	}
	return all
}

// usableShares returns a layout's share for each usable device.
func (s *shape) usableShares(l *layout) []float64 { return s.byUsable(l.targets, l.shares) }

// byUsable returns a number of each target as one of each usable device, which is 0 for the others.
func (s *shape) byUsable(targets []Target, numbers []float64) []float64 {
	all := make([]float64, len(s.usable))
	for i, t := range targets {
		at, _ := slices.BinarySearch(s.usable, t.Device)
		all[at] = numbers[i]
	}
	return all
}

// limitedCores returns each device's cores under the request's limit, or nil if it has none.
func (p *planner) limitedCores() []int {
	if p.request.Cores <= 0 {
		return nil
	}
	cores := make([]int, len(p.devices))
	for _, d := range p.usable {
		cores[d] = p.code.LimitCores(d, p.request.Cores)
	}
	return cores
}

// lay plans a split. The error is a *plan.Obstacle or, for the host's data, a *plan.NoRoom.
func (p *planner) lay(asked split, allowed sight) (*layout, error) {
	asked = p.keepingPath(asked)
	l := &layout{asked: asked, tactic: asked.path}
	request := p.planRequest(asked)
	active := 0
	moves := false
	for _, device := range request.Devices {
		if device.Share > 0 {
			active++
			moves = moves || !device.InPlace
		}
	}
	if active > 1 && p.blocker != "" {
		return nil, &plan.Obstacle{Reason: p.blocker}
	}
	// What the analysis reads in a buffer has to be read again whenever that may have changed.
	if active > 1 || !p.resident && moves && p.launch.Bytes() > measured.SmallLaunchBytes {
		l.index = p.showContents(allowed)
		defer p.hideContents()
	}
	request.Evaluators = p.evaluators()
	var err error
	if p.resident {
		err = p.layResident(l, request)
	} else {
		err = p.layFromHost(l, request)
	}
	l.index.probes = probesOf(request.Evaluators)
	return l, err
}

// planRequest returns all that planning needs but the evaluators.
func (p *planner) planRequest(asked split) *plan.Request {
	request := &plan.Request{
		Kernel:          p.launch.Kernel.Kernel,
		Launch:          &p.sizes,
		FreeLocal:       p.localChoice == launch.Free,
		Buffers:         slices.Clone(p.launch.Buffers),
		Devices:         make([]plan.Device, len(p.devices)),
		Policy:          asked.schedule,
		OnePiece:        p.blocker != "",
		WholeBuffers:    p.policy.Reference || p.launch.Ragged,
		DistrustPragmas: p.policy.Discrete,
		Along:           asked.along,
		Path:            asked.path,
		Tuning:          p.policy.Tuning,
		Tiling:          p.tiling(asked),
	}
	for b := range request.Buffers {
		buffer := &request.Buffers[b]
		buffer.Members = slices.Clone(buffer.Members)
		buffer.Aligned = buffer.Aligned && !p.launch.ImageAlias
	}
	sum := 0.0
	for _, share := range asked.shares {
		sum += share
	}
	for _, d := range p.usable {
		request.Devices[d] = p.devices[d].Limits
		request.Devices[d].Share = asked.shares[d] / sum
		request.Devices[d].MinItems = p.minItems(p.target(asked, d))
	}
	return request
}

func (s *shape) target(asked split, d int) Target {
	t := Target{Device: d, Variant: s.devices[d].Variant}
	if asked.cores != nil {
		t.Cores = asked.cores[d]
	}
	return t
}

// minItems returns the fewest work-items that keep a target busy.
func (s *shape) minItems(t Target) int64 {
	device := &s.devices[t.Device]
	units, perUnit := device.Units, int64(256) // a GPU hides latency only with many
	if device.Type == model.CPU {
		perUnit = 16
	}
	if t.Cores > 0 {
		units = t.Cores
	}
	return int64(units) * max(perUnit, s.local[0]*s.local[1]*s.local[2])
}

// layFromHost cuts a launch into pieces for the pipeline.
func (p *planner) layFromHost(l *layout, request *plan.Request) (err error) {
	l.plan, err = plan.Build(request)
	if err != nil {
		return err
	}
	starts := l.plan.Starts
	for d, part := range l.plan.Devices {
		if part.Depth > 0 {
			l.targets = append(l.targets, p.target(l.asked, d))
			l.shares = append(l.shares, float64(starts[part.End]-starts[part.First])/float64(starts[len(starts)-1]))
		}
	}
	return nil
}

// layResident gives each device that has a share one slab or tile.
func (p *planner) layResident(l *layout, request *plan.Request) error {
	slabs, err := plan.Cut(request)
	if err != nil {
		return err
	}
	var boxes []region.Slice
	for d, slab := range slabs {
		if slab.Items() > 0 {
			boxes = append(boxes, slab)
			l.targets = append(l.targets, p.target(l.asked, d))
			l.shares = append(l.shares, float64(slab.Items())/float64(p.sizes.Whole().Items()))
		}
	}
	if err := plan.CheckBoxes(&p.sizes, boxes); err != nil {
		return err
	}
	l.plan, err = plan.Boxes(request, boxes)
	if err != nil {
		return err
	}
	l.tooLarge = !p.fits(l)
	p.estimate(l)
	return nil
}

// fits reports whether each target of a resident layout can hold its windows.
func (p *planner) fits(l *layout) bool {
	for i, t := range l.targets {
		device := &p.devices[t.Device]
		total := int64(0)
		for b, use := range l.plan.Pieces[i].Uses {
			memory := &p.launch.Memory[b]
			if device.Limits.InPlace || memory.Kind == launch.Adopted && memory.Home == t.Device {
				continue
			}
			size := use.Window.Len()
			total += size
			if size > device.Limits.MaxAllocation || l.plan.Buffers[b].Constant && size > device.Limits.ConstantMemory {
				return false
			}
		}
		if total > device.Capacity {
			return false
		}
	}
	return true
}
