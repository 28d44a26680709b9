package launch

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
)

// A Range is the work-items of a call, as the caller gave them.
type Range struct {
	Global, Local, Offset [3]int
}

// LocalChoice says who chooses the work-group size.
type LocalChoice int

// The choices. The kernel cannot tell what was chosen, unless it is Fixed.
const (
	Fixed     LocalChoice = iota // the launch's, on every device
	Preferred                    // the launch's, on devices that have room for it
	Free                         // each device's own
)

const (
	// MaxSize bounds work-items and bytes, so that no product of sizes overflows.
	MaxSize  = 1 << 56
	maxLocal = 1 << 20
)

var ones = [3]int64{1, 1, 1}

func (l *Launch) bindRange(r *Range, o Options) error {
	l.LocalChoice = Free
	l.Ragged = false
	if err := l.bindSizes(r); err != nil || l.Range.Dims == 0 {
		return err
	}
	given := r.Local != [3]int{}
	required := l.Kernel.RequiredLocal
	switch {
	case required != [3]int64{}:
		needsMoreDims := slices.ContainsFunc(required[l.Range.Dims:], func(n int64) bool { return n != 1 })
		if given && l.Range.Local != required || needsMoreDims {
			return fmt.Errorf("it requires work-groups of %s", SizeText(required, 3))
		}
		l.Range.Local = required
		l.LocalChoice = Fixed
	case given && (l.Kernel.SeesGroups || o.FixLocal):
		l.LocalChoice = Fixed
	case given:
		l.LocalChoice = Preferred
	}
	return l.checkGroups()
}

func (l *Launch) bindSizes(r *Range) error {
	s := &l.Range
	s.Global, s.Local, s.Offset = ones, ones, [3]int64{}
	s.Dims = 0
	for s.Dims < 3 && r.Global[s.Dims] != 0 {
		s.Dims++
	}
	items := uint64(1)
	for dim := range 3 {
		global, local, offset := int64(r.Global[dim]), int64(r.Local[dim]), int64(r.Offset[dim])
		switch {
		case global < 0 || local < 0 || offset < 0:
			return errors.New("the range has a negative size or offset")
		case dim >= s.Dims && global != 0:
			return fmt.Errorf("the range's global size is 0 in dimension %d, but not in dimension %d", s.Dims, dim)
		case dim >= s.Dims && s.Dims > 0 && (local > 1 || offset != 0):
			return fmt.Errorf("the range has a local size or offset in dimension %d, but no global size", dim)
		case dim >= s.Dims:
			continue
		case local == 0 && r.Local != [3]int{}:
			return fmt.Errorf("the range has a global size in dimension %d, but no local size", dim)
		}
		var overflow uint64
		overflow, items = bits.Mul64(items, uint64(global))
		if overflow != 0 || items > MaxSize || offset > MaxSize || local > maxLocal {
			return errors.New("the range is too large")
		}
		s.Global[dim] = global
		s.Local[dim] = max(local, 1)
		s.Offset[dim] = offset
	}
	return nil
}

// checkGroups deals with a local size that does not divide the global size.
func (l *Launch) checkGroups() error {
	s := &l.Range
	switch {
	case s.Global[0]%s.Local[0] == 0 && s.Global[1]%s.Local[1] == 0 && s.Global[2]%s.Local[2] == 0:
	case l.Kernel.uniformGroups:
		return fmt.Errorf("the global size %s is not a multiple of the local size %s", SizeText(s.Global, s.Dims), SizeText(s.Local, s.Dims))
	case l.LocalChoice == Fixed:
		l.Ragged = true
	default:
		s.Local = ones
		l.LocalChoice = Free
	}
	return nil
}

// Groups returns the work-groups of a local size that hold so many of the launch's work-items.
func (l *Launch) Groups(items int64, local [3]int64) int64 {
	if !l.Ragged || items == 0 {
		return items / (local[0] * local[1] * local[2])
	}
	groups := int64(1) // a ragged launch is not split
	for dim, size := range local {
		groups *= (l.Range.Global[dim] + size - 1) / size
	}
	return groups
}
