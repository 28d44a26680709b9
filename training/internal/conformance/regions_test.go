//go:build linux

package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/training/internal/conformance/native"
	"github.com/hpart/hpart/training/internal/conformance/random"
)

// A sample is a launch that has a defined result, with what it really did.
type sample struct {
	kernel *random.Kernel
	number int
	launch *random.Launch
	trace  *native.Trace
	// refilled, if set, is the same launch with other indices in its buffers.
	refilled *sample
}

func (s *sample) String() string {
	l := s.launch
	text := fmt.Sprintf("launch %d: global %v, offset %v", s.number, l.Global[:l.Dims], l.Offset[:l.Dims])
	if l.LocalGiven {
		text += fmt.Sprintf(", local %v", l.Local[:l.Dims])
	}
	for i, p := range s.kernel.Params {
		switch arg := l.Args[i]; {
		case p.Kind == random.Value:
			text += fmt.Sprintf(", %s=%x", p.Name, arg.Value)
		case s.trace.Needed[i] > 0:
			text += fmt.Sprintf(", %s=memory[%d:+%d]", p.Name, arg.Start, arg.Size)
		}
	}
	return text
}

// bind describes the launch as the runtime would: with the contents of each
// buffer that the analysis takes to be unwritten.
func (s *sample) bind(k *artifact.Kernel) *region.Launch {
	l := s.launch
	bound := &region.Launch{Dims: l.Dims, Args: make([]region.Arg, len(l.Args))}
	for d := range l.Global {
		bound.Global[d] = int64(l.Global[d])
		bound.Local[d] = int64(l.Local[d])
		bound.Offset[d] = int64(l.Offset[d])
	}
	for i, arg := range l.Args {
		overwrites := func(a artifact.Access) bool {
			other := l.Args[a.Param]
			return a.Kind != artifact.Read && other.Start < arg.Start+arg.Size && arg.Start < other.Start+other.Size
		}
		switch kind := s.kernel.Params[i].Kind; {
		case kind == random.Value:
			bound.Args[i].Data = arg.Value
		case kind == random.Local:
			bound.Args[i].Size = random.LocalBytes
		case slices.ContainsFunc(k.Accesses, overwrites):
			bound.Args[i].Size = int64(arg.Size)
		default:
			bound.Args[i] = region.Arg{Size: int64(arg.Size), Data: l.Memory[arg.Start:][:arg.Size]}
		}
	}
	return bound
}

const slicesPerLaunch = 8

// checkRegions compares the footprints of the whole launch, and of some slices, with the trace.
func (s *sample) checkRegions(k *artifact.Kernel, counts tally) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the evaluator panics: %v", r)
		}
	}()
	bound := s.bind(k)
	evaluator := region.New(k, bound)
	if err := evaluator.Check(); err != nil {
		return fmt.Errorf("a launch that stays in bounds is refused: %w", err)
	}
	dice := rand.New(rand.NewPCG(s.kernel.Seed, uint64(s.number)))
	for slice, i := bound.Whole(), 0; i < slicesPerLaunch; slice, i = randomSlice(dice, bound, k.SeesGroups), i+1 {
		if err := s.checkSlice(slice, evaluator.Footprints(slice), counts); err != nil {
			return fmt.Errorf("slice %v to %v: %w", slice.Lo, slice.Hi, err)
		}
		counts["slices"]++
	}
	return nil
}

func randomSlice(dice *rand.Rand, l *region.Launch, wholeGroups bool) region.Slice {
	slice := l.Whole()
	single := dice.IntN(4) == 0
	for d := range l.Dims {
		unit := int64(1)
		if wholeGroups {
			unit = l.Local[d]
		}
		units := l.Global[d] / unit
		lo := dice.Int64N(units)
		switch {
		case single:
			slice.Lo[d], slice.Hi[d] = lo*unit, (lo+1)*unit
		case l.Dims == 1 || dice.IntN(3) > 0:
			slice.Lo[d] = lo * unit
			slice.Hi[d] = (lo + 1 + dice.Int64N(units-lo)) * unit
		}
	}
	return slice
}

// checkSlice compares one slice's footprints with what its work-items did.
func (s *sample) checkSlice(slice region.Slice, footprints []region.Footprint, counts tally) error {
	touched := make([][]bool, len(footprints))
	written := make([][]bool, len(footprints))
	for i := range footprints {
		touched[i] = make([]bool, s.trace.Needed[i])
		written[i] = make([]bool, s.trace.Needed[i])
	}
	for _, a := range s.trace.Accesses {
		if !holds(slice, a.Item) {
			continue
		}
		if err := checkAccess(a, &footprints[a.Param]); err != nil {
			return fmt.Errorf("work-item %v, %d bytes of %s at %d: %w", a.Item, a.Size, s.kernel.Params[a.Param].Name, a.Offset, err)
		}
		for i := a.Offset; i < a.Offset+a.Size; i++ {
			touched[a.Param][i] = true
			written[a.Param][i] = written[a.Param][i] || a.Kind == native.Store
		}
	}
	for i, f := range footprints {
		for _, span := range f.MustWrite {
			if span.Start < 0 || span.End > int64(len(written[i])) || slices.Contains(written[i][span.Start:span.End], false) {
				return fmt.Errorf("not all of %v in %s is written, but MustWrite is %v", span, s.kernel.Params[i].Name, f.MustWrite)
			}
		}
		// A region that is the whole buffer always passes, so count how many are better.
		if slices.Contains(touched[i], true) {
			counts["footprints"]++
			all := f.Read.Union(f.Write)
			for _, atomic := range f.Atomics {
				all = all.Union(atomic.Bytes)
			}
			if hull := all.Hull(); hull.End == int64(lastTrue(touched[i]))+1 && hull.Start == int64(slices.Index(touched[i], true)) {
				counts["footprints with exact ends"]++
			}
			if len(f.MustWrite) > 0 {
				counts["footprints with a MustWrite"]++
			}
		}
	}
	return nil
}

func lastTrue(flags []bool) int {
	for i, flag := range slices.Backward(flags) {
		if flag {
			return i
		}
	}
	return -1
}

func holds(slice region.Slice, item [3]int) bool {
	for d, i := range item {
		if int64(i) < slice.Lo[d] || int64(i) >= slice.Hi[d] {
			return false
		}
	}
	return true
}

func covers(set region.Set, offset, size int) bool {
	i := sort.Search(len(set), func(i int) bool { return set[i].End > int64(offset) })
	return i < len(set) && set[i].Start <= int64(offset) && int64(offset+size) <= set[i].End
}

// operators says how an atomic of each kind may be combined, if at all.
var operators = map[native.Kind]struct {
	combiner artifact.Combiner
	signed   bool
}{
	2: {artifact.Sum, false}, 3: {artifact.And, false}, 4: {artifact.Or, false}, 5: {artifact.Xor, false},
	6: {artifact.Min, true}, 7: {artifact.Max, true}, 8: {artifact.Min, false}, 9: {artifact.Max, false},
}

func checkAccess(a native.Access, f *region.Footprint) error {
	switch {
	case a.Kind == native.Load:
		if !covers(f.Read, a.Offset, a.Size) {
			return fmt.Errorf("the load is outside Read %v", f.Read)
		}
	case a.Changed != nil:
		const lane = 4
		whole := covers(f.Write, a.Offset, a.Size) && fitsStore(a.Offset, a.Size, f)
		for i := 0; i < a.Size; i += lane {
			if slices.Contains(a.Changed[i:i+lane], true) && !whole {
				if err := checkStore(a.Offset+i, lane, f); err != nil {
					return fmt.Errorf("lane %d: %w", i/lane, err)
				}
			}
		}
	case a.Kind == native.Store:
		return checkStore(a.Offset, a.Size, f)
	default:
		op := operators[a.Kind]
		if !slices.ContainsFunc(f.Atomics, func(atomic region.Atomic) bool {
			claim := atomic.Access
			return atomic.Size == int64(a.Size) && covers(atomic.Bytes, a.Offset, a.Size) &&
				(claim.Combiner == artifact.NoCombiner || claim.Combiner == op.combiner && claim.Signed == op.signed)
		}) {
			return fmt.Errorf("the atomic %q is in none of Atomics %v", op.combiner, f.Atomics)
		}
	}
	return nil
}

func checkStore(offset, size int, f *region.Footprint) error {
	if !covers(f.Write, offset, size) {
		return fmt.Errorf("the store is outside Write %v", f.Write)
	}
	if !fitsStore(offset, size, f) {
		return fmt.Errorf("the store fits none of Stores %v", f.Stores)
	}
	return nil
}

// fitsStore wants an entry for the store itself. Where the analysis has lost
// track of a store, the entry may be for the pieces that it is made of.
func fitsStore(offset, size int, f *region.Footprint) bool {
	return slices.ContainsFunc(f.Stores, func(s region.Store) bool {
		fits := s.Size == int64(size) || s.Access.Partial && int64(size)%s.Size == 0
		for at := int64(offset); fits && at < int64(offset+size); at += s.Size {
			fits = at == s.Phase || s.Period != 0 && (at-s.Phase)%s.Period == 0
		}
		return fits
	})
}
