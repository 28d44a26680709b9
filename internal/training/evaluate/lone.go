package evaluate

import (
	"math"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/model"
)

// Lone says how well times are predicted on a machine with one device, in ordinary memory.
type Lone struct {
	Model *TimeError `json:"model"`
	// Prior is the model without its networks.
	Prior *TimeError `json:"prior"`
	// Gain is the interval of the prior's mean error in log time less the model's.
	Gain Interval `json:"gain"`
}

func isLone(l *launch) bool { return len(l.Row.Machine.Devices) == 1 }

func compareLone(launches []*launch) map[string]*Lone {
	ordinary := filter(launches, func(l *launch) bool { return l.Row.Memory == sweepfile.Ordinary })
	all := map[string]*Lone{}
	for id, group := range groupBy(ordinary, func(l *launch) string { return l.Row.Machine.ID() }) {
		var byModel, byPrior []float64
		for _, l := range group {
			byModel = append(byModel, l.errorOf(&l.forecast))
			byPrior = append(byPrior, l.errorOf(&l.byPrior))
		}
		gains := newBootstrap(group).means(func(l *launch) float64 { return math.Log(l.errorOf(&l.byPrior) / l.errorOf(&l.forecast)) })
		all[id] = &Lone{Model: timeErrorOf(byModel), Prior: timeErrorOf(byPrior), Gain: intervalOf(gains)}
	}
	return all
}

// errorOf returns the factor between a forecast and the time of a lone device.
func (l *launch) errorOf(f *model.Forecast) float64 {
	ratio := f.Devices[0].Seconds(1) / l.Row.Best().Median()
	return max(ratio, 1/ratio)
}
