package verify

import (
	"bytes"
	"fmt"
	"math"

	"github.com/hpart/hpart/cmd/internal/launch"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/element"
)

// A Difference is the first number that a split run got wrong.
type Difference struct {
	Buffer string `json:"buffer"`
	Index  int    `json:"index"`            // of the element or pixel
	Member string `json:"member,omitempty"` // such as ".pos.x"
	Got    string `json:"got"`
	Want   string `json:"want"`
	// Count is how many of the buffer's elements differ, and Last the last of them.
	Count int `json:"count"`
	Last  int `json:"last"`
}

// String returns the difference as a sentence.
func (d *Difference) String() string {
	text := fmt.Sprintf("%s[%d]%s is %s, but %s on one device", d.Buffer, d.Index, d.Member, d.Got, d.Want)
	if d.Count > 1 {
		text += fmt.Sprintf(" (%d elements differ, the last at %d)", d.Count, d.Last)
	}
	return text
}

// compare returns the first difference between two launches' buffers, or nil.
func compare(want, got *launch.Launch, tolerance float64) *Difference {
	for i := range want.Args {
		a := &want.Args[i]
		// Of arguments that are one buffer, those that can write say what it holds.
		if !a.InMemory() || a.ReadOnly && isShared(want, i) {
			continue
		}
		if d := compareElements(a.Element(), a.Data, got.Args[i].Data, tolerance); d != nil {
			d.Buffer = a.Name
			return d
		}
	}
	return nil
}

func isShared(l *launch.Launch, i int) bool {
	for _, other := range l.Args {
		if other.Owner == l.Args[i].Owner && !other.ReadOnly {
			return true
		}
	}
	return false
}

// compareElements ignores padding, which a device may fill as it likes.
func compareElements(t *artifact.Type, want, got []byte, tolerance float64) (d *Difference) {
	if bytes.Equal(want, got) {
		return nil
	}
	size, members := element.Size(t), element.Members(t)
	for start := 0; start < len(want); start += size {
		for _, m := range members {
			at := start + m.Offset
			if at+m.Size > len(want) || agree(m.Scalar, want[at:], got[at:], tolerance) {
				continue
			}
			if d == nil {
				d = &Difference{Index: start / size, Member: m.Path, Got: m.Format(got[at:]), Want: m.Format(want[at:])}
			}
			d.Count, d.Last = d.Count+1, start/size
			break
		}
	}
	return d
}

// agree applies the tolerance relatively, or absolutely below 1. All NaNs agree,
// and a half may be off by its last bit whenever there is any tolerance.
func agree(s element.Scalar, want, got []byte, tolerance float64) bool {
	if s.Bits(want) == s.Bits(got) {
		return true
	}
	if s.Class != element.Float {
		return false
	}
	x, y := s.Float(want), s.Float(got)
	if math.IsNaN(x) || math.IsNaN(y) {
		return math.IsNaN(x) && math.IsNaN(y)
	}
	if tolerance == 0 || math.IsInf(x, 0) || math.IsInf(y, 0) {
		return false
	}
	if s.Size == 2 {
		tolerance = max(tolerance, 0x1p-10)
	}
	return math.Abs(x-y) <= tolerance*max(1, math.Abs(x), math.Abs(y))
}
