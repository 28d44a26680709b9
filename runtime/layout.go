package hpart

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/graph"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// A shape is what is known of launches on managed memory that differ only in where
// their buffers lie, and in scalars that change no region. The graph's lock guards it.
type shape struct {
	local       [3]int64
	localChoice launch.LocalChoice
	backends    *backends
	// unfit has, for each device, why it can never run the shape, or "".
	unfit []string
	// whole says why it cannot be split, or "".
	whole string
	// needsWarp says that it may rely on work-items running in step.
	needsWarp bool
	// onHost says that it has to run as a launch on ordinary memory.
	onHost bool
	// groupLimit bounds a local size that the runtime chooses for all devices.
	groupLimit int64
	// groupSizes has, by device, the local sizes that a loop may try.
	groupSizes map[int][][3]int64

	modelled  modelled
	placement placement
	record    record
}

// A part is a box of work-groups, and where it runs.
type part struct {
	device int
	// cores, if not 0, keeps a CPU device to so many.
	cores int
	slice region.Slice
}

// A layout is a way to run a shape.
type layout struct {
	shape  *shape
	parts  []part
	reason string
	plan   *plan.Plan
	// placed has an entry for each part. Placement sets its Seconds.
	placed []graph.Part
	// tooLarge says that some device cannot hold its parts.
	tooLarge bool
	built    bool
}

// maxShapes is how many a kernel keeps. Each task of a graph may have its own.
const maxShapes = 1 << 13

// findShape returns the call's shape, which it checks if it is new. If the call is
// urgent, the shape has all the native code that can be built for it.
func (c *call) findShape(urgent bool) (*shape, error) {
	k := c.kernel
	c.makeKey()
	ordinary := len(c.views) > 0
	for _, v := range c.views {
		c.key, ordinary = append(c.key, kindOf(v)), ordinary && v.Buffer == nil
	}
	if s := k.shapes[string(c.key)]; s != nil && !s.backends.outdated() && (s.backends.urgent || !urgent) {
		c.backends = s.backends
		return s, s.backends.err
	}
	s := &shape{unfit: c.fitBackends(urgent), groupLimit: commonGroup}
	s.backends = c.backends
	if err := c.cannotRun(s.unfit); err != nil {
		return nil, err
	}
	ch := c.settleLocal(s)
	s.onHost = ordinary || k.KeepsState || c.engine.options.Reference || c.imageAlias
	for _, evaluator := range ch.evaluators() {
		if err := evaluator.Check(); err != nil && !c.ragged {
			return nil, err
		}
	}
	if err := c.cannotRun(s.unfit); err != nil {
		return nil, err
	}
	for key := range k.shapes {
		if len(k.shapes) < maxShapes {
			break
		}
		delete(k.shapes, key)
	}
	k.shapes[string(c.key)] = s
	return s, nil
}

// settleLocal gives a shape its local size, and what depends on that.
func (c *call) settleLocal(s *shape) *chooser {
	ch := c.chooserFor(s)
	s.local = ch.local
	s.localChoice = ch.choice.localChoice
	s.whole = ch.blocker()
	if ch.needsWarp() {
		s.needsWarp = true
		c.engine.keepToWarps(s.unfit)
	}
	ch.requestNative(s.unfit)
	return ch
}

// kindOf tells ordinary, managed and adopted memory apart.
func kindOf(v graph.View) byte {
	switch {
	case v.Buffer == nil:
		return 'o'
	case v.Buffer.Home() < 0:
		return 'm'
	}
	return 'a'
}

// chooserFor returns a chooser with the shape's local size. It sees no buffer's
// contents, which may be on a device, or not yet computed.
func (c *call) chooserFor(s *shape) *chooser {
	ch := &chooser{call: c, choice: new(choice)}
	for d, reason := range s.unfit {
		if reason == "" {
			ch.usable = append(ch.usable, d)
		}
	}
	if s.local == [3]int64{} {
		ch.chooseLocal(s.groupLimit)
	} else {
		ch.local, ch.choice.localChoice, ch.launchShape = s.local, s.localChoice, c.shape
		ch.launchShape.Local = s.local
	}
	return ch
}

// excluded says why a device cannot have a part of this call, or "".
func (c *call) excluded(s *shape, d int) string {
	if s.unfit[d] == "" && c.banned != nil {
		return c.banned[d]
	}
	return s.unfit[d]
}

// slabs returns the layout with a slab, or a tile, for each device that has a share. Shares and
// cores, which may be nil, have an entry for each of the context's devices. If the
// shape cannot be split, the device with the largest share gets it all.
func (c *call) slabs(s *shape, shares []float64, cores []int) *layout {
	coresOf := func(d int) int {
		if cores == nil {
			return 0
		}
		return cores[d]
	}
	largest, sum, reason := slices.Index(shares, slices.Max(shares)), 0.0, s.whole
	for _, share := range shares {
		sum += share
	}
	if reason == "" && shares[largest] < sum {
		request := c.chooserFor(s).request()
		request.Devices = make([]plan.Device, len(shares))
		for d, share := range shares {
			request.Devices[d].Share = share / sum
		}
		request.Tiling = c.engine.tiling(worthTiles)
		slabs, err := plan.Cut(request)
		var parts []part
		for d, slab := range slabs {
			if slab.Items() > 0 {
				parts = append(parts, part{d, coresOf(d), slab})
			}
		}
		var l *layout
		if err == nil {
			l, err = c.layout(s, parts)
		}
		if err == nil {
			return l
		}
		reason = err.Error()
	}
	l, _ := c.layout(s, []part{{largest, coresOf(largest), c.shape.Whole()}}) // one part meets no obstacle
	if reason != "" {
		l.reason = "one device: " + reason
	}
	return l
}

// layout plans any boxes of whole work-groups that make up the launch. A device may
// have several. The error says why the launch cannot be cut so.
func (c *call) layout(s *shape, parts []part) (*layout, error) {
	if err := c.checkParts(s, parts); err != nil {
		return nil, err
	}
	l := &layout{shape: s, parts: parts}
	boxes := make([]region.Slice, len(parts))
	for i, p := range parts {
		boxes[i], l.placed = p.slice, append(l.placed, graph.Part{Device: p.device, Cores: p.cores})
	}
	var err error
	if l.plan, err = plan.Boxes(c.chooserFor(s).request(), boxes); err != nil {
		return nil, err
	}
	for i, p := range parts {
		d, total := c.engine.devices[p.device], int64(0)
		for b, use := range l.plan.Pieces[i].Uses {
			if size := use.Window.Len(); !d.InPlace && c.views[b].Buffer.Home() != p.device {
				total += size
				l.tooLarge = l.tooLarge || size > d.Info.MaxAllocation || l.plan.Buffers[b].Constant && size > d.Info.ConstantMemory
			}
		}
		l.tooLarge = l.tooLarge || total > c.engine.graph.Capacity[p.device]
	}
	return l, nil
}

func (c *call) checkParts(s *shape, parts []part) error {
	if len(parts) > 1 && s.whole != "" {
		return &plan.Obstacle{Reason: s.whole}
	}
	whole, items := c.shape.Whole(), int64(0)
	for i, p := range parts {
		for dim, size := range s.local {
			lo, hi := p.slice.Lo[dim], p.slice.Hi[dim]
			if lo < 0 || lo >= hi || hi > whole.Hi[dim] || lo%size != 0 || hi%size != 0 && hi != whole.Hi[dim] {
				return fmt.Errorf("%v is not a box of the launch's work-groups", p.slice)
			}
		}
		for _, other := range parts[:i] {
			apart := false
			for dim := range s.local {
				apart = apart || other.slice.Hi[dim] <= p.slice.Lo[dim] || p.slice.Hi[dim] <= other.slice.Lo[dim]
			}
			if !apart {
				return fmt.Errorf("the boxes %v and %v overlap", other.slice, p.slice)
			}
		}
		items += p.slice.Items()
	}
	if items != whole.Items() {
		return errors.New("the boxes leave out some work-items")
	}
	return nil
}

// build builds the kernel for a layout's devices. If it reports false, the shape has
// changed and must be placed again.
func (c *call) build(s *shape, l *layout) bool {
	if l.built {
		return true
	}
	devices := make([]int, len(l.parts))
	for i, p := range l.parts {
		devices[i] = p.device
	}
	c.kernel.program.buildOn(slices.DeleteFunc(slices.Clone(devices), func(d int) bool { return s.backends.kernels[d] != nil }))
	for i, d := range devices {
		built, err := c.kernelOn(d)
		if err != nil {
			s.unfit[d], s.placement = err.Error(), placement{}
			warning := fmt.Sprintf("%s: %v", c.engine.described[d].Name, err)
			c.warnings = append(c.warnings, warning)
			c.engine.logf("warning: %s: %s", c.kernel.Name, warning)
			return false
		}
		if s.localChoice != c.localChoice && built.MaxGroup < s.local[0]*s.local[1]*s.local[2] {
			s.groupLimit, s.local, s.groupSizes = built.MaxGroup, [3]int64{}, nil
			s.modelled, s.placement = modelled{}, placement{}
			c.settleLocal(s)
			return false
		}
		l.placed[i].Kernel = built
	}
	l.built = true
	return true
}

// local returns the local size of the layout's latest launch.
func (l *layout) local() [3]int64 {
	if part := &l.placed[0]; l.shape.localChoice == launch.Fixed && part.Kernel.MayRun(part.Group) {
		return part.Group
	}
	return l.shape.local
}

// rest returns a layout that runs only some of l's parts, on the device of another.
func (l *layout) rest(pieces []int) *layout {
	heir := 0
	for slices.Contains(pieces, heir) {
		heir++
	}
	rest := &layout{shape: l.shape, parts: slices.Clone(l.parts), reason: l.reason, plan: &plan.Plan{Buffers: l.plan.Buffers}, built: true}
	for _, i := range pieces {
		rest.parts[i].device, rest.parts[i].cores = l.parts[heir].device, l.parts[heir].cores
		rest.plan.Pieces, rest.placed = append(rest.plan.Pieces, l.plan.Pieces[i]), append(rest.placed, l.placed[heir])
	}
	return rest
}

// exchange returns the bytes that each part reads and the others write, which it needs
// again whenever the launch is repeated. Arguments of one size are taken to trade
// places between launches, as a stencil's two grids do.
func (l *layout) exchange() []int64 {
	bytes, written := make([]int64, len(l.parts)), make([]region.Set, len(l.plan.Buffers))
	for w := range written {
		written[w] = writtenBy(l.plan.Pieces, w)
	}
	own := map[int][]int{} // each device's parts
	for i, p := range l.parts {
		own[p.device] = append(own[p.device], i)
	}
	for b, read := range l.plan.Buffers {
		for i, piece := range l.plan.Pieces {
			use := &piece.Uses[b]
			if read.Strategy >= plan.Partials {
				bytes[i] += use.Up.Bytes() + use.Down.Bytes() + 2*use.Partial.Bytes()
				continue
			}
			var theirs region.Set
			for w := range written {
				if l.plan.Buffers[w].Size != read.Size || len(written[w]) == 0 {
					continue
				}
				needed := use.Up
				for _, j := range own[l.parts[i].device] {
					needed = needed.Subtract(l.plan.Pieces[j].Uses[w].Down.Subtract(l.plan.Buffers[w].Contested))
				}
				theirs = theirs.Union(needed.Intersect(written[w]))
			}
			bytes[i] += theirs.Bytes()
		}
	}
	return bytes
}

// writtenBy returns the bytes of a buffer that some pieces write. It joins them by
// halves, since there may be very many.
func writtenBy(pieces []plan.Piece, b int) region.Set {
	if len(pieces) == 1 {
		return pieces[0].Uses[b].Down
	}
	return writtenBy(pieces[:len(pieces)/2], b).Union(writtenBy(pieces[len(pieces)/2:], b))
}
