package cost

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A Channel is a kind of link: shared memory, PCIe, a network. It is given by a
// few numbers, or by measured tables, which then take their place.
type Channel struct {
	Name string
	// Overhead is the seconds before a transmission's first byte moves.
	Overhead float64
	// Bandwidth is the bytes a second of all transfers together. Stream, unless
	// zero, is the most that one of them gets.
	Bandwidth, Stream float64
	// HalfDuplex says that transfers in opposite directions share the link too.
	HalfDuplex bool

	// Overheads is o(m).
	Overheads Table
	// Transfers is L(m, tau), by rising tau from 1 on.
	Transfers []Level
}

// A Level is the time of a transfer, by its bytes, while Tau transfers share the link.
type Level struct {
	Tau   int
	Times Table
}

// O returns the overhead of a transmission of m bytes.
func (c *Channel) O(m float64) float64 {
	if len(c.Overheads) > 0 {
		return c.Overheads.Seconds(m)
	}
	return c.Overhead
}

// L returns the time of one transfer of m bytes while tau transfers, itself among
// them, share the link. Between measured levels it is linear in tau, and past
// the last the link is taken to be full.
func (c *Channel) L(m float64, tau int) float64 {
	if len(c.Transfers) == 0 {
		seconds := float64(tau) * m / c.Bandwidth
		if c.Stream > 0 {
			return max(seconds, m/c.Stream)
		}
		return seconds
	}
	below := c.Transfers[0]
	for _, above := range c.Transfers[1:] {
		if above.Tau > tau {
			low := below.Times.Seconds(m)
			high := above.Times.Seconds(m)
			return low + (high-low)*float64(tau-below.Tau)/float64(above.Tau-below.Tau)
		}
		below = above
	}
	return below.Times.Seconds(m) * float64(tau) / float64(below.Tau)
}

func (c *Channel) check() error {
	switch {
	case !sound(c.Overhead, c.Bandwidth, c.Stream):
		return errNumber
	case len(c.Transfers) == 0 && c.Bandwidth == 0:
		return errors.New("it needs a bandwidth, or times for tau 1")
	}
	for i, level := range c.Transfers {
		switch {
		case i == 0 && level.Tau != 1 || i > 0 && level.Tau <= c.Transfers[i-1].Tau:
			return errors.New("its values of tau must start at 1 and rise")
		case len(level.Times) == 0:
			return fmt.Errorf("it has no times for tau %d", level.Tau)
		}
		if err := level.Times.Check(); err != nil {
			return err
		}
	}
	return c.Overheads.Check()
}

// A Sample is a timing: Tau transmissions of Bytes each, started together on one
// link, had all ended after Seconds.
type Sample struct {
	Bytes   float64 `json:"bytes"`
	Tau     int     `json:"tau"`
	Seconds float64 `json:"seconds"`
}

// Fit returns the channel that the samples describe. It needs two sizes or more
// with Tau 1, best a tiny one and one large enough to reach the link's rate. Of
// repeated samples it takes the median.
//
// The overhead is what a lone transmission would take for no bytes, and the rest
// of each time is L. Where noise has a larger size take less time, the two are
// averaged. A level is completed from that of tau 1 at sizes outside its own.
func Fit(name string, samples []Sample) (*Channel, error) {
	timings := make(map[int]map[float64][]float64)
	for _, s := range samples {
		if s.Tau < 1 || s.Seconds == 0 || !sound(s.Bytes, s.Seconds) {
			return nil, fmt.Errorf("channel %s: %+v is not a timing", name, s)
		}
		if timings[s.Tau] == nil {
			timings[s.Tau] = make(map[float64][]float64)
		}
		timings[s.Tau][s.Bytes] = append(timings[s.Tau][s.Bytes], s.Seconds)
	}
	lone := medians(timings[1])
	if len(lone) < 2 {
		return nil, fmt.Errorf("channel %s: lone transmissions must be timed at two sizes or more", name)
	}
	if lone.lastSlope() == 0 {
		return nil, fmt.Errorf("channel %s: the time does not grow with the size; time larger transmissions", name)
	}
	c := &Channel{Name: name, Overhead: max(0, lone[0].Seconds-lone[0].Size*lone.lastSlope())}
	for _, tau := range slices.Sorted(maps.Keys(timings)) {
		times := medians(timings[tau])
		for i := range times {
			times[i].Seconds = max(times[i].Seconds, lone.Seconds(times[i].Size)) - c.Overhead
		}
		if tau > 1 {
			times = complete(times, c.Transfers[0].Times, tau)
		}
		if times[0].Size > 0 {
			times = slices.Insert(times, 0, Point{})
		}
		for i := 1; i < len(times); i++ { // rounding can break a tie the wrong way
			times[i].Seconds = max(times[i].Seconds, times[i-1].Seconds)
		}
		c.Transfers = append(c.Transfers, Level{tau, times})
	}
	return c, c.check()
}

// medians returns the table nearest to the median times in which none falls.
func medians(timings map[float64][]float64) Table {
	var table Table
	for _, size := range slices.Sorted(maps.Keys(timings)) {
		times := slices.Sorted(slices.Values(timings[size]))
		table = append(table, Point{size, (times[(len(times)-1)/2] + times[len(times)/2]) / 2})
		// Pool the new point with those before it for as long as they lie higher.
		first := len(table) - 1
		sum := table[first].Seconds
		for ; first > 0 && table[first-1].Seconds > sum/float64(len(table)-first); first-- {
			sum += table[first-1].Seconds
		}
		for i := first; i < len(table); i++ {
			table[i].Seconds = sum / float64(len(table)-first)
		}
	}
	return table
}

// complete extends a level to the sizes of lone, with the slowdown at its nearest end.
func complete(level, lone Table, tau int) Table {
	slowdown := func(p Point) float64 {
		alone := lone.Seconds(p.Size)
		if alone > 0 {
			return p.Seconds / alone
		}
		return float64(tau)
	}
	first, last := level[0], level[len(level)-1]
	var before, after Table
	for _, p := range lone {
		if p.Size < first.Size {
			before = append(before, Point{p.Size, min(p.Seconds*slowdown(first), first.Seconds)})
		} else if p.Size > last.Size {
			after = append(after, Point{p.Size, max(p.Seconds*min(slowdown(last), float64(tau)), last.Seconds)})
		}
	}
	return slices.Concat(before, level, after)
}
