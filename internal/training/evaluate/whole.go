package evaluate

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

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

// chooseTactic returns the tactic that the runtime would take, and its measured time. One that the sweep
// lacks gains nothing: its split counts without it, and too few cores count as the worst time.
func (l *launch) chooseTactic() (model.Tactic, float64) {
	usual := fit.Shares(&l.Row.Points[l.chosen])
	for _, choice := range l.forecast.Tactics(usual) {
		varied := nearestPoint(l.Row.Varied, choice.Tactic, choice.Shares)
		point := nearestPoint(l.Row.Points, model.NoTactic, choice.Shares)
		switch {
		case varied >= 0:
			return choice.Tactic, l.Row.Varied[varied].Median()
		case len(l.Row.Varied) == 0: // its sweep may have had no tactics
		case choice.Tactic.LimitsCores():
			return choice.Tactic, l.secondsAt(-1)
		case point != l.chosen:
			return choice.Tactic, l.secondsAt(point)
		}
	}
	return model.NoTactic, l.secondsAt(l.chosen)
}

// nearestPoint returns the place of the point with a tactic and the shares most like some, or -1.
func nearestPoint(points []sweepfile.Point, tactic model.Tactic, shares []float64) int {
	apart := func(i int) float64 { return floats.Distance(fit.Shares(&points[i]), shares, 1) }
	nearest := -1
	for i := range points {
		if points[i].Tactic == tactic && (nearest < 0 || apart(i) < apart(nearest)) {
			nearest = i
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
