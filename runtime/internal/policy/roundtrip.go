package policy

import (
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// A launch on resident data is a round trip if the program copies most of that data in before
// it or out after it, as a plain OpenCL program does. Where the data lies now then matters
// little, since the next copies follow the launch to its device. What counts is their time.

// isRoundTrip reports whether the request's launch is one.
func (r *Request) isRoundTrip() bool {
	copied := r.CopiedIn + r.CopiedOut
	return copied > 0 && copied >= r.Launch.Bytes()/4*3 && r.Launch.Home() < 0
}

// quickestTrip returns the candidate on which copies and kernels take least, or nil if none has room.
func (s *shape) quickestTrip(r *Request) *layout {
	p := &s.placement
	if copied := [2]int64{r.CopiedIn, r.CopiedOut}; p.copied != copied {
		p.copied = copied
		for i := range p.candidates {
			c := &p.candidates[i]
			c.copies = s.copySeconds(c.layout, r.CopiedIn) + s.copySeconds(c.layout, r.CopiedOut)
		}
	}
	var best, ready *candidate
	for i := range p.candidates {
		c := &p.candidates[i]
		if c.hasRoom() && (best == nil || c.trip() < best.trip()) {
			best = c
		}
		if c.hasRoom() && c.layout == s.latest {
			ready = c
		}
	}
	switch {
	case best == nil:
		return nil
	case ready != nil && !s.isReady(r.Launch, best.layout):
		return ready.layout
	}
	return best.layout
}

func (c *candidate) trip() float64 { return c.total() + c.copies }

// copySeconds estimates the time of a copy between the program's memory and a layout's targets.
// The host's cores move every byte, whether to a link or to the memory in which the CPU works.
func (s *shape) copySeconds(l *layout, bytes int64) (seconds float64) {
	if bytes == 0 {
		return 0
	}
	for _, d := range s.usable {
		if device := &s.devices[d]; device.isHost() {
			uncached := max(bytes-measured.CachedResultBytes, 0) // cost a read and a write each
			seconds = float64(bytes+uncached) / device.Guessed().Memory
		}
	}
	for i, t := range l.targets {
		if device := &s.devices[t.Device]; !device.Limits.InPlace {
			part, rates := float64(bytes)*l.shares[i], device.Guessed()
			// A queued copy takes as long to start as a kernel, and nothing hides the packing of its first batch.
			staged := rates.Latency + (part+min(part, measured.MaxStagedPiece))/rates.Ordinary
			seconds = max(seconds, staged, s.linkSeconds(t.Device, int64(part)))
		}
	}
	return seconds
}

// stagesOf returns a layout's plan cut into stages that overlap a round trip's copies, or nil
// if that would not pay.
func (s *shape) stagesOf(r *Request, l *layout) *plan.Plan {
	// A stage has about stageBytes, and no launch is cut for the sake of less than a part in slight of its time.
	const stageBytes, maxStages, slight = 2 * measured.MaxStagedPiece, 16, 8
	copied := r.CopiedIn + r.CopiedOut
	count := int(min(copied/stageBytes, maxStages))
	if count < 2 || len(l.targets) > 1 || s.blocker != "" || s.policy.Reproducible || !r.isRoundTrip() {
		return nil
	}
	d := l.targets[0].Device
	if device := &s.devices[d]; device.Limits.InPlace || device.Node != "" || s.placement.kernels.median() > slight*s.linkSeconds(d, copied) && s.forecast != nil {
		return nil
	}
	if !l.staged {
		l.staged = true
		l.stages = s.planner(r).stages(l, count)
	}
	return l.stages
}

// stages joins the pieces in which a pipeline would run a layout into at most count.
func (p *planner) stages(l *layout, count int) *plan.Plan {
	request := p.planRequest(l.asked)
	request.Devices[l.targets[0].Device].AddressesPinned = false // the data is to stay on it
	request.Evaluators = p.evaluators()
	fine, err := plan.Build(request)
	if err != nil || len(fine.Pieces) < 2 {
		return nil
	}
	var boxes []region.Slice
	for pieces := range slices.Chunk(fine.Pieces, (len(fine.Pieces)+count-1)/count) {
		boxes = append(boxes, region.Slice{Lo: pieces[0].Slice.Lo, Hi: pieces[len(pieces)-1].Slice.Hi})
	}
	if plan.CheckBoxes(&p.sizes, boxes) != nil {
		return nil
	}
	stages, err := plan.Boxes(request, boxes)
	needsWhole := func(s plan.Sharing) bool { return s.Strategy >= plan.Deferred || s.PixelSize != 0 || !s.Aligned }
	if err != nil || slices.ContainsFunc(stages.Buffers, needsWhole) {
		return nil
	}
	return stages
}
