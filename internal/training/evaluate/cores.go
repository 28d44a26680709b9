package evaluate

import (
	"math"
	"slices"

	"github.com/hpart/hpart/internal/sweepfile"
)

// CoreGains says what leaving cores to copy is worth, on contested large launches in ordinary
// memory. Each gain is a geometric mean over the better single device. A best point is picked on
// half of the repeats and timed on the other half, so that more points do not win by luck.
type CoreGains struct {
	Launches int `json:"launches"`
	// Ideal is that of devices that share perfectly, and do not slow each other.
	Ideal float64 `json:"ideal"`
	// AllCores is that of the best split, and BestCores that of the best split and number of cores.
	AllCores  float64 `json:"all_cores"`
	BestCores float64 `json:"best_cores"`
}

// coreGains returns nil if no such launch was swept on fewer cores.
func coreGains(contested []*launch) *CoreGains {
	launches := filter(contested, func(l *launch) bool {
		isMix := func(p sweepfile.Point) bool { return p.Only() < 0 }
		return sizeClass(l.Row) == "large" && l.Row.Memory == sweepfile.Ordinary && slices.ContainsFunc(l.Row.Varied, isMix)
	})
	if len(launches) == 0 {
		return nil
	}
	gainAmong := func(points func(*sweepfile.Row) []sweepfile.Point) float64 {
		return geometricMean(launches, func(l *launch) float64 { return retimedBest(singles(l.Row)) / retimedBest(points(l.Row)) })
	}
	return &CoreGains{
		Launches: len(launches),
		Ideal: geometricMean(launches, func(l *launch) float64 {
			times := singleTimes(l.Row)
			return 1 + times[0]/times[1]
		}),
		AllCores:  gainAmong(func(r *sweepfile.Row) []sweepfile.Point { return r.Points }),
		BestCores: gainAmong(func(r *sweepfile.Row) []sweepfile.Point { return slices.Concat(r.Points, onFewerCores(r)) }),
	}
}

func onFewerCores(row *sweepfile.Row) []sweepfile.Point {
	return slices.DeleteFunc(slices.Clone(row.Varied), func(p sweepfile.Point) bool { return !p.Tactic.LimitsCores() })
}

func singles(row *sweepfile.Row) []sweepfile.Point {
	return slices.DeleteFunc(slices.Clone(row.Points), func(p sweepfile.Point) bool { return p.Only() < 0 })
}

// retimedBest returns the time, on each half of the repeats, of the point that is best on the other.
func retimedBest(points []sweepfile.Point) float64 {
	row := &sweepfile.Row{Points: points}
	even, odd := newTiming(row, 0, 2), newTiming(row, 1, 2)
	return math.Sqrt(odd.of(even.best) * even.of(odd.best))
}
