package graph

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/address"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/measured"
)

// The user's copies go from one buffer to another, and ordinary memory is a transient buffer
// that only the host has. Each byte takes one leg, which depends on where it is:
//
//	from a device   to the same device, if the target is managed and there is room; else to the host
//	from the host   to the device that alone works on the target's bytes; else to the host

// A leg is the part of a copy that goes between two windows, either of which may be the host's.
type leg struct {
	source, target *window
	runs           mapping
	// whole, if not 0, is the bytes of a leg of which this is a stage.
	whole int64
}

// Copy submits a copy between any two memories.
func (g *Graph) Copy(target, source Rect, order Order) *Op {
	order.Unheld, order.reportedOnce = true, true
	to, err := g.findBox(target)
	if err != nil {
		return g.refuse(fmt.Errorf("the copy's destination: %w", err), &order)
	}
	from, err := g.findBox(source)
	if err != nil {
		return g.refuse(fmt.Errorf("the copy's source: %w", err), &order)
	}
	if to.width != from.width || to.height != from.height || to.depth != from.depth {
		return g.refuse(fmt.Errorf("the copy's source is %v bytes, and its destination %v", &from, &to), &order)
	}
	if to.width == 0 {
		return g.Marker(order)
	}
	if op := g.copyAtOnce(&to, &from, &order); op != nil {
		return op
	}
	runs := mappingOf(&to, &from)
	distance := int64(address.Of(to.Host) - address.Of(from.Host))
	if overlap(to.Host, from.Host) && runs.set(targetSide).Shift(distance).Overlaps(runs.set(sourceSide)) {
		return g.refuse(errors.New("the copy's source and destination overlap"), &order)
	}
	to.markWritten()
	op := g.submitCopy(&to.View, &from.View, runs, &order)
	g.Throttle()
	return op
}

// copyAtOnce makes a small copy within the host's memory, if nothing is in its way, and
// returns its event; or else nil. That takes a fraction of the time of a submission.
func (g *Graph) copyAtOnce(to, from *box, order *Order) *Op {
	plain := to.isContiguous() && from.isContiguous() && !overlap(to.Host, from.Host)
	if !plain || len(to.Host) > measured.SoloCopyBytes || len(order.Jobs) > 0 {
		return nil
	}
	g.Lock()
	defer g.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	mayGoUp := !to.onHost && (g.soleDevice() != nil || to.isOnADevice() || from.isOnADevice())
	if g.ordinary.busy.Load() || mayGoUp || from.onHost && from.isOnADevice() {
		return nil
	}
	for _, b := range [...]*Buffer{to.Buffer, from.Buffer} {
		if b != nil {
			b.tidy()
		}
	}
	read, written := from.part(), to.part()
	if !read.isReadyOnHost(true, false) || !written.isReadyOnHost(false, true) {
		return nil
	}
	g.submission.number++
	op := g.succeeded
	if order.Profiled {
		op = &Op{graph: g, state: over, job: &job{profile: &profile{queued: time.Since(g.epoch)}}}
	}
	copy(to.Host, from.Host)
	if order.Profiled {
		op.job.profile.cover(op.job.profile.queued, time.Since(g.epoch))
	}
	written.wrote(host)
	if from.onHost {
		read.wrote(host) // the program may have changed it unseen
	}
	noteCopy(&to.View, &from.View, int64(len(to.Host)))
	return op
}

// soleDevice returns the device that will need every byte, since it is the only one and
// has memory of its own; or nil.
func (g *Graph) soleDevice() *deviceState {
	if len(g.devices) != 1 || g.devices[0].handle.InPlace {
		return nil
	}
	return g.devices[0]
}

func (g *Graph) submitCopy(to, from *View, runs mapping, order *Order) *Op {
	g.Lock()
	defer g.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	if value := patternOf(from, runs); value != nil && !from.onHost && (!to.onHost || to.Buffer == nil) {
		return g.submitFill(to, runs.set(targetSide), byAddress(value, address.Of(to.Host)), order)
	}
	s := g.begin(order)
	defer s.reset()
	g.place(from)
	g.place(to)
	runs.shift(to.Offset, from.Offset)
	if !to.onHost {
		g.reserveForCopy(to.Buffer, from.Buffer, runs)
	}
	g.enter()
	if from.onHost && !from.Buffer.transient {
		source := from.Buffer.part(runs.set(sourceSide))
		g.fetch(source, host)
		source.wrote(host)
	}
	legs := inStages(g.legs(to, from.Buffer, runs))
	noteCopy(to, from, runs.bytes())
	simple := len(legs) == 1 && s.isSimple() && !g.Poison
	for _, l := range legs {
		read, written := from.Buffer.part(l.runs.set(sourceSide)), to.Buffer.part(l.runs.set(targetSide))
		g.fetch(read, l.source.at())
		op := g.newLeg(l, to.Buffer, from.Buffer)
		s.work(op)
		op.reads(read, l.source.at())
		op.writes(written, l.target.at())
		if simple {
			s.conclude(op)
		}
		g.submit(op)
		g.poisonStale(to.Buffer, written.wrote(l.target.at()), op)
		if to.Buffer.home != nil {
			g.deliver(written)
		}
	}
	if simple {
		return s.ends[0]
	}
	return g.leave()
}

// reserveForCopy gives devices windows for the target's bytes, as far as they have room.
func (g *Graph) reserveForCopy(to, from *Buffer, runs mapping) {
	if to.home != nil {
		return
	}
	rest := runs.set(sourceSide)
	for _, dev := range g.devices {
		there := from.valid[dev.index+1].common(rest)
		if from.home == dev || g.soleDevice() == dev {
			there = rest
		}
		if len(there) == 0 || !dev.isSound() {
			continue
		}
		rest = rest.Subtract(there)
		for _, w := range from.windowsIn(dev.index, there.Hull()) {
			w.used = g.submission.number
		}
		span := runs.only(sourceSide, there).set(targetSide).Hull()
		if to.sizeFor(span) <= min(dev.capacity/2, dev.handle.Info.MaxAllocation) {
			_ = g.widen(need{dev, to, span}) // without a window, the bytes go to the host
		}
	}
}

// legs cuts a copy by where its bytes are, and where they should go.
func (g *Graph) legs(to *View, from *Buffer, runs mapping) (legs []leg) {
	onHost := runs.set(sourceSide)
	wanted := onHost // from a device
	if to.onHost {
		wanted = from.valid[host].missing(wanted)
	}
	for _, dev := range g.devices {
		if !dev.isSound() {
			continue
		}
		there := from.valid[dev.index+1].common(wanted)
		wanted, onHost = wanted.Subtract(there), onHost.Subtract(there)
		for source, set := range from.byWindow(there, dev.index+1) {
			legs = g.appendLegs(legs, source, to, runs.only(sourceSide, set))
		}
	}
	return g.appendLegs(legs, nil, to, runs.only(sourceSide, onHost))
}

// appendLegs adds the legs of some runs that are read from one window, or from the host.
func (g *Graph) appendLegs(legs []leg, source *window, view *View, runs mapping) []leg {
	to, rest := view.Buffer, runs.set(targetSide)
	for _, dev := range g.devices {
		var suited region.Set
		switch {
		case len(rest) == 0 || view.onHost || to.home != nil && to.home != dev:
		case source != nil && source.device == dev || source == nil && (to.home == dev || g.soleDevice() == dev):
			suited = rest
		case source == nil && dev.isSound():
			suited = to.usedOnlyBy(dev, rest)
		}
		for target, set := range to.byWindow(suited, dev.index+1) {
			legs = append(legs, leg{source: source, target: target, runs: runs.only(targetSide, set)})
			rest = rest.Subtract(set)
		}
	}
	if len(rest) > 0 {
		legs = append(legs, leg{source: source, runs: runs.only(targetSide, rest)})
	}
	return legs
}

// inStages cuts the large legs between the host and a device, so that a part of a launch can
// begin before all its inputs have gone up, and its results come down while the rest runs.
func inStages(legs []leg) (all []leg) {
	const maxStages = 32
	for _, l := range legs {
		w, whole := cmp.Or(l.source, l.target), l.runs.bytes()
		count := min(whole/maxBatch, maxStages)
		if count < 2 || (l.source == nil) == (l.target == nil) || !w.device.mayOverlap() || w.buffer.home != nil {
			all = append(all, l)
			continue
		}
		for _, stage := range cutEvenly(l.runs.set(targetSide), count) {
			all = append(all, leg{l.source, l.target, l.runs.only(targetSide, stage), whole})
		}
	}
	return all
}

// usedOnlyBy returns the bytes of a set that a device holds or held until a fill, and that no other seems to need.
func (b *Buffer) usedOnlyBy(dev *deviceState, set region.Set) region.Set {
	held := b.valid[dev.index+1].common(set)
	if b.transit.device == dev && dev.memory(b) != host && len(b.patterns) > 0 {
		held = held.Union(set.Subtract(b.withoutPatterns(set)))
	}
	set = held
	for at := host + 1; at < len(b.valid); at++ {
		if at != dev.index+1 {
			set = b.valid[at].missing(set)
		}
	}
	if len(set) == 0 {
		return nil
	}
	for _, p := range b.part(set).near {
		if p.readInPlace {
			set = set.Subtract(p.set)
		}
	}
	return set
}

// newLeg returns the operation of a leg, without its accesses.
func (g *Graph) newLeg(l leg, to, from *Buffer) (op *Op) {
	strides := l.runs.strides()
	switch {
	case l.source == nil && l.target == nil:
		op = g.newOp(nil, copyStep)
		op.synchronous = true
		op.command = &memoryCopy{strides, from, to}
	case l.source == nil:
		return g.newHostCopy(hostCopy{direction: opencl.ToDevice, window: l.target, host: from, strides: strides, whole: l.whole})
	case l.target == nil:
		return g.newHostCopy(hostCopy{direction: opencl.ToHost, window: l.source, host: to, strides: strides, whole: l.whole})
	default:
		op = g.newOp(l.source.device, copyStep)
		op.command = &windowCopy{strides, l.source, l.target}
	}
	op.name = string(copyStep)
	op.amount = bytesOf(strides)
	return op
}
