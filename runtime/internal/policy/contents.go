package policy

import (
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/launch"
)

// Regions can rest on what buffers hold, such as a sparse matrix's row starts. The analysis
// may read a buffer that the launch does not write, and its probes record what it found.
//
// On the host's data they are read again at every launch. Resident data has versions, so an
// index is read again only once it has changed. One that keeps changing is not read at all:
// its layout is planned blind until the index has stayed the same for two launches. One that is
// larger than the buffers it indexes, as a sparse matrix's columns are, is read once the layout
// has moved about as many bytes for want of it; or at once, if the caller has given the split.

// A sight says how much of the index buffers a plan reads.
type sight int

const (
	blind sight = iota
	// smallIndexes reads those that cost less to read than they can save in one launch.
	smallIndexes
	allIndexes
)

// An indexState is what a layout's plan knows of index buffers.
type indexState struct {
	probes []region.Probes
	// version stands for the resident index buffers when the probes last held.
	version uint64
	// A resident plan might be better with the sight wanted, if that is not blind. It is to get
	// that after so many more launches.
	wanted   sight
	patience int64
}

func probesOf(evaluators []*region.Evaluator) (all []region.Probes) {
	for _, evaluator := range evaluators {
		if probes := evaluator.Probes(); probes.Len() > 0 {
			all = append(all, probes)
		}
	}
	return all
}

// isReadable reports whether the analysis may want a buffer's contents, and the launch leaves them as they are.
func isReadable(l *launch.Launch, b int, resident bool) bool {
	if l.Memory[b].Written || l.Memory[b].IsImage() {
		return false
	}
	for _, m := range l.Buffers[b].Members {
		if !resident || len(l.Kernel.Params[m.Param].Indexes) > 0 {
			return true
		}
	}
	return false
}

// addContents gives args the contents of the readable buffers.
func addContents(args []region.Arg, l *launch.Launch, resident bool) {
	for b := range l.Buffers {
		for _, m := range l.Buffers[b].Members {
			if isReadable(l, b, resident) {
				args[m.Param].Data = l.Args[m.Param].Bytes()
			}
		}
	}
}

// showContents lets the analysis read buffers, until hideContents. It reads resident ones only
// as far as the sight allows, and only if no queued operation writes them.
func (p *planner) showContents(allowed sight) (state indexState) {
	if p.resident {
		version, indexed := p.request.indexVersion()
		// Whether an index is settled depends on timing, on which a reproducible cut must not.
		if !indexed || p.policy.Reproducible {
			return state
		}
		if allowed == blind || version == 0 || !p.request.readIndex() {
			return indexState{wanted: smallIndexes}
		}
		state.version = version
		p.sizes.ScanAll = allowed == allIndexes || len(p.request.Split) > 0
		state.patience = p.launchesWorthAScan()
		if state.patience > 0 {
			state.wanted = allIndexes
		}
	}
	addContents(p.sizes.Args, p.launch, p.resident)
	return state
}

// launchesWorthAScan returns after how many launches the index buffers that are left unread
// would have paid for being read, or 0 if there are none.
func (p *planner) launchesWorthAScan() (launches int64) {
	kernel := p.launch.Kernel
	for i, param := range kernel.Params {
		b := p.launch.Slots[i].Buffer
		if len(param.Indexes) == 0 || b < 0 || p.launch.Memory[b].Written || region.WorthScanning(kernel.Kernel, &p.sizes, i) {
			continue
		}
		indexed := int64(1)
		for _, other := range param.Indexes {
			indexed += p.sizes.Args[other].Size
		}
		launches += 1 + p.sizes.Args[i].Size/indexed
	}
	return launches
}

func (p *planner) hideContents() {
	copy(p.sizes.Args, p.launch.Range.Args)
	p.sizes.ScanAll = false
}

// indexVersion returns a number that stands for the contents of a resident launch's index
// buffers, or 0 if they are not yet known. It also reports whether there are any.
func (r *Request) indexVersion() (sum uint64, indexed bool) {
	for b := range r.Launch.Memory {
		if !isReadable(r.Launch, b, true) {
			continue
		}
		version := r.Resident.Version(b)
		if version == 0 {
			return 0, true
		}
		indexed = true
		sum = mix(sum ^ version)
	}
	return sum | 1, indexed
}

func (r *Request) readIndex() bool {
	for b := range r.Launch.Memory {
		if isReadable(r.Launch, b, true) && !r.Resident.ReadContents(b) {
			return false
		}
	}
	return true
}

// identity hashes where in managed memory a buffer starts.
func identity(m *launch.Memory) uint64 { return mix(uint64(m.Allocation) ^ mix(uint64(m.Offset))) }

// mix is a bijection in which each bit of the result depends on all of x's.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

// holds reports whether the launch's buffers contain what some probes found.
func (r *Request) holds(found []region.Probes) bool {
	if len(found) == 0 {
		return true
	}
	r.contents = append(r.contents[:0], r.Launch.Range.Args...)
	defer clear(r.contents)
	addContents(r.contents, r.Launch, r.Resident != nil)
	return !slices.ContainsFunc(found, func(probes region.Probes) bool { return !probes.Hold(r.contents) })
}

// followContents plans a layout again if the buffers no longer hold what its plan rests on.
func (s *shape) followContents(r *Request, l *layout) error {
	if s.resident {
		return s.followIndex(r, l)
	}
	if err := s.checkOverrunsAgain(r, l); err != nil || r.holds(l.index.probes) {
		return err
	}
	return s.layAgain(r, l, smallIndexes)
}

func (s *shape) followIndex(r *Request, l *layout) error {
	index := &l.index
	if len(index.probes) == 0 && index.wanted == blind {
		return nil
	}
	version, _ := r.indexVersion()
	stable := version != 0 && version == s.placement.indexVersion
	s.placement.indexVersion = version
	if len(index.probes) > 0 && version != index.version {
		if version == 0 || !r.readIndex() || !r.holds(index.probes) {
			return s.layAgain(r, l, blind)
		}
		index.version = version
	}
	if !stable || index.wanted == blind {
		return nil
	}
	index.patience--
	if index.patience > 0 {
		return nil
	}
	return s.layAgain(r, l, index.wanted)
}

// layAgain replaces a layout's plan by one for the same split and targets.
func (s *shape) layAgain(r *Request, l *layout, allowed sight) error {
	fresh, err := s.planner(r).lay(l.asked, allowed)
	if local := l.tactic.Local(); err == nil && local[0] > 0 && divides(local, fresh.plan.Pieces) {
		fresh.targets[0].Local = local
	}
	if err != nil || !slices.Equal(fresh.targets, l.targets) || fresh.tooLarge && !l.tooLarge {
		return errOutdated
	}
	fresh.reason = l.reason
	fresh.tactic = l.tactic
	fresh.built = l.built
	fresh.refused = l.refused
	*l = *fresh
	return nil
}

// Whether a launch certainly overruns a buffer can depend on what another holds, such as an
// offset. A plan need not: one for a single device serves whatever the contents. So the verdict
// is kept beside the plans, with the contents on which it rests.

// checkOverruns returns an error if the launch certainly accesses bytes outside a buffer.
func (p *planner) checkOverruns() error {
	if p.launch.Ragged {
		return nil
	}
	if !p.resident {
		p.showContents(smallIndexes)
		defer p.hideContents()
	}
	evaluators := p.evaluators()
	for _, evaluator := range evaluators {
		if err := evaluator.Check(); err != nil {
			return err
		}
	}
	p.checked = probesOf(evaluators)
	return nil
}

// checkOverrunsAgain repeats the check, unless what it consulted is unchanged. Native code
// checks each access itself, so if it is to run all of the launch, a few offsets are worth
// a look but an index array is not.
func (s *shape) checkOverrunsAgain(r *Request, l *layout) error {
	const fewValues = 1024
	if len(s.checked) == 0 {
		return nil
	}
	onDriver := func(t Target) bool { return !s.devices[t.Device].Native() }
	if s.checked[0].Values() > fewValues && !slices.ContainsFunc(l.targets, onDriver) || r.holds(s.checked) {
		return nil
	}
	return s.planner(r).checkOverruns()
}
