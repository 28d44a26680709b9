package cost

import (
	"errors"
	"math"
	"sort"
)

// A Point is the time that some size takes.
type Point struct {
	Size    float64 `json:"size"`
	Seconds float64 `json:"seconds"`
}

// A Table is time as a function of size: straight lines between points whose
// sizes rise and whose times do not fall. Below the first point the time is that
// point's. Past the last, the last line goes on, but never at more than twice the
// mean speed so far, so that a flat end does not make large sizes free.
type Table []Point

// Seconds returns the time for a size. It is 0 in an empty table.
func (t Table) Seconds(size float64) float64 {
	if len(t) == 0 {
		return 0
	}
	i := sort.Search(len(t), func(i int) bool { return t[i].Size >= size })
	switch i {
	case 0:
		return t[0].Seconds
	case len(t):
		return t[i-1].Seconds + (size-t[i-1].Size)*t.lastSlope()
	}
	a, b := t[i-1], t[i]
	return a.Seconds + (b.Seconds-a.Seconds)*((size-a.Size)/(b.Size-a.Size))
}

// Size returns the largest size that takes no longer than the given time.
func (t Table) Size(seconds float64) float64 {
	i := sort.Search(len(t), func(i int) bool { return t[i].Seconds > seconds })
	switch {
	case i == len(t) && (i == 0 || t.lastSlope() == 0):
		return math.Inf(1)
	case i == 0:
		return 0
	case i == len(t):
		return t[i-1].Size + (seconds-t[i-1].Seconds)/t.lastSlope()
	}
	a, b := t[i-1], t[i]
	return a.Size + (b.Size-a.Size)*((seconds-a.Seconds)/(b.Seconds-a.Seconds))
}

// lastSlope returns the seconds that one more unit takes past the last point.
func (t Table) lastSlope() float64 {
	last := t[len(t)-1]
	if len(t) == 1 {
		if last.Size == 0 {
			return 0
		}
		return last.Seconds / last.Size
	}
	previous := t[len(t)-2]
	mean := (last.Seconds - t[0].Seconds) / (last.Size - t[0].Size)
	return max((last.Seconds-previous.Seconds)/(last.Size-previous.Size), mean/2)
}

// Check returns an error if the points are not those of a table.
func (t Table) Check() error {
	for i, p := range t {
		switch {
		case !sound(p.Size, p.Seconds):
			return errNumber
		case i > 0 && p.Size <= t[i-1].Size:
			return errors.New("the sizes in a table must rise")
		case i > 0 && p.Seconds < t[i-1].Seconds:
			return errors.New("the times in a table must not fall")
		}
	}
	return nil
}

// Every number is 0 or lies between these, so that no product or quotient of a
// few of them overflows.
const smallest, largest = 1e-30, 1e30

var errNumber = errors.New("a number is negative or out of range")

func sound(numbers ...float64) bool {
	for _, x := range numbers {
		if x != 0 && !(x >= smallest && x <= largest) {
			return false
		}
	}
	return true
}
