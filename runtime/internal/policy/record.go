package policy

import (
	"maps"
	"math"
	"slices"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/runtime/internal/launch"
)

// A record has a shape's measured times, until they are saved for training.
//
// It has only launches on whole devices, which are those that a row describes. Of resident data
// it has only those on one device, since in a mix a kernel's own time would not show what the
// devices did to each other.
type record struct {
	described bool
	row       *sweepfile.Row // nil if a row cannot hold the shape
	series    []*series
	// latest is the series of the plan that was last timed, or nil if that is not recorded.
	latest   *series
	latestOf *layout
}

// A series is the times of the layouts that have the same whole percentages.
type series struct {
	split   []int
	devices []int
	// count is how many launches were timed since the last save. Each of the last recordedTimes
	// has in times its seconds, and then each device's share and seconds.
	count int
	times []float64
	warm  bool
}

const (
	recordedTimes = 16
	maxSeries     = 16
	// A device's kernels are saved once they have enough times for a median.
	fewestKernelTimes = 3
	// maxResidentRows bounds a kernel's rows in one save. Each task of a graph may have a
	// shape of its own, and each row holds the whole program.
	maxResidentRows = 32
)

// lacksTimesToSave reports whether to time an early launch on resident data for its row's sake.
// Adaptation alone times a brief loop too seldom to fill one.
func (s *shape) lacksTimesToSave(d *Decision) bool {
	const early = 64
	if !s.policy.Saves || !s.resident || !s.adapts || s.launches > early || len(d.Targets) > 1 || d.Stages != nil {
		return false
	}
	r := &s.record
	return r.latestOf != d.layout || r.latest != nil && r.latest.count < fewestKernelTimes
}

// describe takes in the launch, which is about to be timed.
func (r *record) describe(s *shape, l *launch.Launch) {
	if !r.described {
		r.described = true
		r.row = s.describeRow(l)
	}
}

// memoryOf returns a launch's kind of host memory, or "" if it has much of both.
func memoryOf(l *launch.Launch) sweepfile.Memory {
	pinned := int64(0)
	for _, buffer := range l.Buffers {
		if buffer.Pinned {
			pinned += buffer.Size
		}
	}
	switch all := l.Bytes(); {
	case pinned <= all/10:
		return sweepfile.Ordinary
	case pinned >= all/10*9:
		return sweepfile.Pinned
	}
	return ""
}

// describeRow returns a launch as a row without times or program, or nil if a row cannot hold
// it: one has no images, offset or overlaps, and one kind of memory.
func (s *shape) describeRow(l *launch.Launch) *sweepfile.Row {
	sizes := &l.Range
	if s.memory == "" || sizes.Offset != [3]int64{} || l.Ragged {
		return nil
	}
	row := &sweepfile.Row{
		Version: sweepfile.Version, Partial: true, Kernel: l.Kernel.Name, Memory: s.memory,
		Size: sizes.Whole().Items(), Global: slices.Clone(sizes.Global[:sizes.Dims]),
	}
	if s.local != [3]int64{1, 1, 1} {
		row.Local = s.local[:sizes.Dims]
	}
	for i, param := range l.Kernel.Params {
		given := &l.Args[i]
		arg := sweepfile.Arg{Name: param.Name, Bytes: given.Size}
		switch given.Kind {
		case launch.ImageArg, launch.SamplerArg:
			return nil
		case launch.BufferArg:
			if b := l.Slots[i].Buffer; b >= 0 && len(l.Buffers[b].Members) > 1 {
				return nil
			}
		case launch.ValueArg:
			arg = sweepfile.Arg{Name: param.Name, Data: make([]byte, given.Size)}
			// A value that shapes nothing may be a key or a seed, and training does not need it.
			if l.Kernel.Shapes(i) {
				copy(arg.Data, given.Bytes())
			}
		}
		row.Args = append(row.Args, arg)
	}
	return row
}

// add takes in a timed launch. The first of a series does not count, since a driver may have compiled.
func (r *record) add(d *Decision, sample *Sample) {
	if r.row == nil {
		return
	}
	if r.latestOf != d.layout {
		r.latestOf = d.layout
		r.latest = r.seriesOf(d)
	}
	s := r.latest
	if s == nil || !(slices.Min(sample.Times) > 0) {
		return
	}
	if !s.warm {
		s.warm = true
		return
	}
	width := 1 + 2*len(s.devices)
	slot := s.times[s.count%recordedTimes*width:][:width]
	s.count++
	if d.shape.resident {
		slot[0], slot[1], slot[2] = sample.Times[0], 1, sample.Times[0]
		return
	}
	slot[0] = sample.Seconds
	for i := range s.devices {
		slot[1+2*i] = sample.Shares[i]
		slot[2+2*i] = sample.Times[i]
	}
}

// seriesOf returns the series for a decision's layout, or nil if it is not recorded.
func (r *record) seriesOf(d *Decision) *series {
	if d.shape.resident && len(d.Targets) > 1 || slices.ContainsFunc(d.Targets, func(t Target) bool { return t.Cores > 0 }) {
		return nil
	}
	next := &series{split: make([]int, len(d.LeftOut))}
	sum, given := 0.0, 0
	for i, t := range d.Targets {
		sum += d.layout.shares[i]
		next.split[t.Device] = int(math.Round(100*sum)) - given
		given += next.split[t.Device]
		next.devices = append(next.devices, t.Device)
	}
	for _, s := range r.series {
		if slices.Equal(s.split, next.split) && slices.Equal(s.devices, next.devices) {
			return s
		}
	}
	next.times = make([]float64, recordedTimes*(1+2*len(next.devices)))
	r.series = append(r.series[max(len(r.series)+1-maxSeries, 0):], next)
	return next
}

func (s *series) point() sweepfile.Point {
	p := sweepfile.Point{Split: s.split, Devices: make([]sweepfile.Use, len(s.split))}
	n := min(s.count, recordedTimes)
	for slot := range slices.Chunk(s.times[:n*(1+2*len(s.devices))], 1+2*len(s.devices)) {
		p.Seconds = append(p.Seconds, slot[0])
		for i, d := range s.devices {
			use := &p.Devices[d]
			use.Seconds = append(use.Seconds, slot[2+2*i])
			use.Share += (slot[1+2*i] - use.Share) / float64(len(use.Seconds))
		}
	}
	return p
}

// A Draft is a row with the times that have not been saved. It lacks its program, and of its
// machine has only the devices, each on the back end that was timed.
type Draft struct {
	Row   sweepfile.Row
	shape *shape
	saved []*series
}

// Drafts returns one for each of the kernel's shapes that has new times.
func (k *Kernel) Drafts() (drafts []Draft) {
	k.mu.Lock()
	shapes := slices.Collect(maps.Values(k.shapes))
	k.mu.Unlock()
	resident := 0
	for _, s := range shapes {
		draft := s.draft()
		if len(draft.saved) == 0 || s.resident && resident == maxResidentRows {
			continue
		}
		if s.resident {
			resident++
		}
		drafts = append(drafts, draft)
	}
	return drafts
}

func (s *shape) draft() Draft {
	s.mu.Lock()
	defer s.mu.Unlock()
	draft := Draft{shape: s}
	if s.record.row == nil {
		return draft
	}
	draft.Row = *s.record.row
	for _, device := range s.devices {
		draft.Row.Machine.Devices = append(draft.Row.Machine.Devices, sweepfile.Device{Identity: device.Identity, Device: device.Device, MemoryBytes: device.Memory})
	}
	for _, series := range s.record.series {
		if series.count >= fewestKernelTimes || series.count > 0 && !s.resident {
			draft.Row.Points = append(draft.Row.Points, series.point())
			draft.saved = append(draft.saved, series)
		}
	}
	return draft
}

// MarkSaved drops the times that the draft holds.
func (d *Draft) MarkSaved() {
	d.shape.mu.Lock()
	defer d.shape.mu.Unlock()
	for _, series := range d.saved {
		series.count = 0
	}
}
