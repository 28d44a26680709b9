package transfer

import (
	"sort"

	"github.com/hpart/hpart/compiler/region"
)

// A Staged copy has its rows in staging memory, on their way to or from the host's.
type Staged struct {
	*Copy
	// Host is the buffer from offset Origin on.
	Host   []byte
	Origin int64
	// In staging, the rows lie Stride apart from At on.
	At, Stride int64
}

// Span returns the part of the staging that the copy takes.
func (s *Staged) Span() region.Span {
	return region.Span{Start: s.At, End: s.At + (s.Rows-1)*s.Stride + s.Width}
}

// Pack fills a span of the staging from the host. With bypass, what Pack writes does
// not stay in the processor's caches.
func (s *Staged) Pack(staging []byte, span region.Span, bypass bool) {
	s.each(staging, span, func(staged, host []byte) { Move(staged, host, bypass) })
}

// Unpack is the reverse of Pack.
func (s *Staged) Unpack(staging []byte, span region.Span, bypass bool) {
	s.each(staging, span, func(staged, host []byte) { Move(host, staged, bypass) })
}

// Move copies between slices of one length. With bypass, what it writes does not stay in the processor's caches.
func Move(to, from []byte, bypass bool) {
	if bypass {
		stream(to, from)
	} else {
		copy(to, from)
	}
}

// each pairs the wanted bytes in a span of the staging with those of the host.
func (s *Staged) each(staging []byte, span region.Span, do func(staged, host []byte)) {
	pair := func(at, offset, width int64) {
		start, end := max(at, span.Start), min(at+width, span.End)
		if start < end {
			do(staging[start:end], s.Host[offset+start-at-s.Origin:][:end-start])
		}
	}
	if s.Runs == nil {
		first := max(span.Start-s.At, 0) / max(s.Stride, s.Width)
		for row := first; row < s.Rows && s.At+row*s.Stride < span.End; row++ {
			pair(s.At+row*s.Stride, s.Offset+row*s.Pitch, s.Width)
		}
		return
	}
	shift := s.At - s.Offset
	first := sort.Search(len(s.Runs), func(i int) bool { return s.Runs[i].End+shift > span.Start })
	for _, run := range s.Runs[first:] {
		if run.Start+shift >= span.End {
			break
		}
		pair(run.Start+shift, run.Start, run.Len())
	}
}
