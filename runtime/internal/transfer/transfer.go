// Package transfer turns a set of bytes into few copies between host and device.
//
// A copy may carry more than the set, but the host's memory is only ever
// written on the set itself: what lies in the gaps is junk on the device after an
// upload, and is dropped in staging after a download. So the number of copies can
// be cut freely, and no other device's bytes are at risk.
//
//	{0-400, 1000-1400, 2000-2400, 3000-3400}   one copy of 4 rows, 1000 apart
//	{0-4, 8-12, 16-20}                         one copy of 0-20; the host picks 3 runs
package transfer

import (
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/measured"
)

// A Copy moves Rows rows of Width bytes, which start Pitch apart from Offset on.
type Copy struct {
	Offset, Width, Rows, Pitch int64
	// Runs, if not nil, is the wanted part of the only row. To the host, such a
	// copy has to go through staging.
	Runs region.Set
}

// Bytes returns how many bytes cross the link.
func (c *Copy) Bytes() int64 { return c.Width * c.Rows }

// Bytes returns how many bytes the copies move over the link.
func Bytes(copies []Copy) (total int64) {
	for i := range copies {
		total += copies[i].Bytes()
	}
	return total
}

// CallBytes is roughly what a link moves in the time that one more copy costs.
const CallBytes = measured.CopyCallBytes

const (
	// minRows is the fewest that make a rectangle.
	minRows = 3
	// fewCopies are allowed for a set of any size, before wider gaps are carried.
	fewCopies = 16
)

// Copies covers set with copies of at most limit bytes each. Without rows, each
// copy is one row.
func Copies(set region.Set, limit int64, rows bool) []Copy {
	return limits{bytes: limit, rows: rows}.copies(set)
}

// Unstaged covers set with copies that need no staging, or returns nil if they
// would be too many.
func Unstaged(set region.Set) []Copy {
	copies := limits{bytes: maxPitch, rows: true, exact: true}.copies(set)
	if slices.ContainsFunc(copies, func(c Copy) bool { return c.Runs != nil }) {
		return nil
	}
	return copies
}

// limits say what copies may look like.
type limits struct {
	// bytes is the most of one copy, and rows allows rectangles.
	bytes int64
	rows  bool
	// exact prefers rectangles to carrying the gaps between wide rows.
	exact bool
}

func (s limits) copies(set region.Set) []Copy {
	if len(set) == 0 {
		return nil
	}
	budget := fewCopies + 2*set.Bytes()/min(s.bytes, CallBytes)
	for gap := int64(measured.SmallGapBytes); ; gap *= 4 {
		copies := s.cover(set, gap)
		// Wider gaps pay only while they are cheaper than the calls that they save.
		if int64(len(copies)) <= budget || gap >= CallBytes {
			return copies
		}
	}
}

// cover returns copies that carry every gap of up to gap bytes.
func (s limits) cover(set region.Set, gap int64) (copies []Copy) {
	for len(set) > 0 {
		if rows := s.regularRows(set, gap); rows >= minRows {
			copies = append(copies, Copy{Offset: set[0].Start, Width: set[0].Len(), Rows: int64(rows), Pitch: set[1].Start - set[0].Start})
			set = set[rows:]
			continue
		}
		runs := s.closeRuns(set, gap)
		hull := set[:runs].Hull()
		if runs > 1 {
			copies = append(copies, Copy{Offset: hull.Start, Width: hull.Len(), Rows: 1, Runs: set[:runs:runs]})
		} else {
			for at := hull.Start; at < hull.End; at += s.bytes {
				copies = append(copies, Copy{Offset: at, Width: min(s.bytes, hull.End-at), Rows: 1})
			}
		}
		set = set[runs:]
	}
	return copies
}

// closeRuns counts the leading runs that one copy takes along with their gaps: at least one.
// It stops before rows that are better copied as a rectangle.
func (s limits) closeRuns(set region.Set, gap int64) int {
	n := 1
	for n < len(set) && set[n].Start-set[n-1].End <= gap && set[n].End-set[0].Start <= s.bytes &&
		s.regularRows(set[n:], gap) < measured.RowsWorthACopy {
		n++
	}
	return n
}

// maxPitch is below the largest pitch that GPUs' copy engines take.
const maxPitch = 1 << 30

// regularRows counts the leading runs that have one width and one pitch, and
// gaps too wide to carry.
func (s limits) regularRows(set region.Set, gap int64) int {
	if !s.rows || len(set) < minRows {
		return 0
	}
	width, pitch := set[0].Len(), set[1].Start-set[0].Start
	// Even small gaps are worth skipping if they are much of each row, but copy
	// engines are slow on many narrow rows.
	fastRows := width >= measured.WideRowBytes || width >= 8 && set.Hull().Len() <= CallBytes
	wasteful := gap == measured.SmallGapBytes && 4*(pitch-width) > width && fastRows
	sparesStaging := s.exact && width >= 8*measured.WideRowBytes
	carriesGaps := pitch-width <= gap && !wasteful && !sparesStaging
	if carriesGaps || pitch > maxPitch {
		return 0
	}
	n := 1
	for n < len(set) && set[n].Len() == width && set[n].Start-set[n-1].Start == pitch && int64(n+1)*width <= s.bytes {
		n++
	}
	return n
}

// Box returns the largest box of an image that starts at the given pixel, counted
// row after row, and has at most count pixels, which are contiguous.
func Box(extent [3]int64, pixel, count int64) (origin, size [3]int64) {
	row, plane := extent[0], extent[0]*extent[1]
	origin = [3]int64{pixel % row, pixel % plane / row, pixel / plane}
	switch {
	case origin[0] != 0 || count < row:
		return origin, [3]int64{min(count, row-origin[0]), 1, 1}
	case origin[1] != 0 || count < plane:
		return origin, [3]int64{row, min(count/row, extent[1]-origin[1]), 1}
	}
	return origin, [3]int64{row, extent[1], count / plane}
}
