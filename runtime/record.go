package hpart

import "slices"

// A record has the times of a shape on managed memory, until they are saved. managed.mu guards it.
//
// It keeps only launches that one whole device ran. Such a time is the kernel's, with
// the device's latency and no transfer, which is what placement asks the model for. In a
// mix, a kernel's own time would not show what the devices did to each other.
type record struct {
	described bool
	row       *learnedRow // nil if a row cannot hold the shape
	// For each device: how many launches were timed, and the latest of them.
	counts  []int
	seconds [][]float64
}

// A record keeps so many times of a device, and saves them if there are enough for a median.
const recordedTimes, fewestRecorded = 16, 3

// describe takes in the launch, which is about to be timed.
func (r *record) describe(c *call, s *shape) {
	if r.described {
		return
	}
	if r.described, r.row = true, c.describeRow(s.local); r.row != nil {
		r.row.Memory = "managed"
		r.counts, r.seconds = make([]int, len(s.unfit)), make([][]float64, len(s.unfit))
	}
}

// add takes in the seconds of a layout's parts.
func (r *record) add(l *layout, seconds []float64) {
	if r.row == nil || len(l.parts) != 1 || l.parts[0].cores != 0 || !(seconds[0] > 0) {
		return
	}
	d := l.parts[0].device
	switch r.counts[d]++; {
	case r.counts[d] == 1: // the driver may have compiled
	case len(r.seconds[d]) < recordedTimes:
		r.seconds[d] = append(r.seconds[d], seconds[0])
	default:
		r.seconds[d][r.counts[d]%recordedTimes] = seconds[0]
	}
}

// points returns one for each device that has enough times.
func (r *record) points() (points []learnedPoint) {
	for d, seconds := range r.seconds {
		if len(seconds) >= fewestRecorded {
			p := learnedPoint{Split: make([]int, len(r.seconds)), Seconds: slices.Clone(seconds), Devices: make([]learnedUse, len(r.seconds))}
			p.Split[d], p.Devices[d] = 100, learnedUse{Share: 1, Seconds: p.Seconds}
			points = append(points, p)
		}
	}
	return points
}

// drop forgets the times of devices whose points have been saved.
func (r *record) drop(points []learnedPoint) {
	for _, p := range points {
		r.seconds[slices.Index(p.Split, 100)] = nil
	}
}

// mostManagedRows bounds a kernel's rows in one save. Each task of a graph may have a
// shape of its own, and each row holds the whole program.
const mostManagedRows = 32

// managedDrafts returns those of a kernel's shapes on managed memory.
func (e *engine) managedDrafts(k *loadedKernel) (drafts []draft) {
	e.graph.Lock()
	defer e.graph.Unlock()
	e.collectSamples()
	for _, s := range k.shapes {
		if points := s.record.points(); len(points) > 0 && len(drafts) < mostManagedRows {
			d := draft{*s.record.row, func() {
				e.graph.Lock()
				defer e.graph.Unlock()
				s.record.drop(points)
			}}
			d.row.Points = points
			drafts = append(drafts, d)
		}
	}
	return drafts
}
