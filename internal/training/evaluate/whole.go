package evaluate

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/model"
)

// A WholeChoice scores the split and the tactic together. Gains are geometric means.
type WholeChoice struct {
	// Fixed is the one split and tactic that is best over all the launches, and OverFixed the gain over it.
	Fixed     string  `json:"fixed"`
	OverFixed float64 `json:"over_fixed"`
	// OverSplit is the gain over the model's split with no tactic, and OverSplitInterval its interval.
	OverSplit         float64  `json:"over_split"`
	OverSplitInterval Interval `json:"over_split_interval"`
	// Tactics counts the launches for which each was chosen.
	Tactics map[string]int `json:"tactics"`
}

// wholeChoice returns nil if there are no launches.
func wholeChoice(launches []*launch) *WholeChoice {
	if len(launches) == 0 {
		return nil
	}
	w := &WholeChoice{Tactics: map[string]int{}}
	chosen := map[*launch]float64{}
	for _, l := range launches {
		var tactic model.Tactic
		tactic, chosen[l] = l.chooseTactic()
		if tactic != model.NoTactic {
			w.Tactics[tactic.String()]++
		}
	}
	overSplit := func(l *launch) float64 { return l.secondsAt(l.chosen) / chosen[l] }
	w.OverSplit = geometricMean(launches, overSplit)
	logGains := intervalOf(newBootstrap(launches).means(func(l *launch) float64 { return math.Log(overSplit(l)) }))
	w.OverSplitInterval = Interval{math.Exp(logGains[0]), math.Exp(logGains[1])}

	all := configurations(launches)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		gain := geometricMean(launches, func(l *launch) float64 { return l.secondsWith(all[name]) / chosen[l] })
		if w.Fixed == "" || gain < w.OverFixed {
			w.Fixed, w.OverFixed = name, gain
		}
	}
	return w
}

func (l *launch) secondsAt(point int) float64 {
	t := newTiming(l.Row, 0, 1)
	return t.of(point)
}

// chooseTactic returns the tactic that the runtime would take, and its measured time. The sweep has each
// path and local size that the runtime would not refuse. It leaves out cores that are too few to have a chance.
func (l *launch) chooseTactic() (model.Tactic, float64) {
	for _, choice := range l.forecast.Tactics(fit.Shares(&l.Row.Points[l.chosen])) {
		if p := nearestPoint(l.Row, choice); p != nil {
			return choice.Tactic, p.Median()
		}
		if len(l.Row.Varied) > 0 && choice.Tactic.LimitsCores() {
			return choice.Tactic, l.secondsAt(-1)
		}
	}
	return model.NoTactic, l.secondsAt(l.chosen)
}

// nearestPoint returns the point with a choice's tactic and the shares most like its own, or nil.
func nearestPoint(row *sweepfile.Row, choice model.Choice) (nearest *sweepfile.Point) {
	apart := func(p *sweepfile.Point) float64 { return math.Abs(fit.Shares(p)[0] - choice.Shares[0]) }
	for i := range row.Varied {
		if p := &row.Varied[i]; p.Tactic == choice.Tactic && (nearest == nil || apart(p) < apart(nearest)) {
			nearest = p
		}
	}
	return nearest
}

// configurations returns each split and tactic that some launch was timed with, by name.
func configurations(launches []*launch) map[string]*sweepfile.Point {
	all := map[string]*sweepfile.Point{}
	for _, l := range launches {
		for _, p := range slices.Concat(l.Row.Points, l.Row.Varied) {
			name := fmt.Sprint(p.Split)
			if p.Tactic != model.NoTactic {
				name += " " + p.Tactic.String()
			}
			all[name] = &p
		}
	}
	return all
}

// secondsWith returns the time with a configuration, or if that was not timed, with its split alone.
func (l *launch) secondsWith(c *sweepfile.Point) float64 {
	for i := range l.Row.Varied {
		if p := &l.Row.Varied[i]; p.Tactic == c.Tactic && slices.Equal(p.Split, c.Split) {
			return p.Median()
		}
	}
	return l.secondsAt(pointFor(l.Row, c.Split))
}
