package evaluate

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/internal/training/sweep"
)

// A Live score is that of held-out launches that were run again, each with the
// model of its own fold choosing the split.
type Live struct {
	Programs int `json:"programs"`
	Launches int `json:"launches"`
	// Unreached launches were recorded on another machine, or cut off by the budget.
	Unreached int `json:"unreached"`
	// Share is the geometric mean of the time of the sweep's best split over that of
	// the model's choice, both taken now and in turn.
	Share       float64 `json:"share"`
	Percentile5 float64 `json:"percentile_5"`
	// Replayed and Retimed are the OracleShare and RetimedShare of the same launches.
	// Like Retimed, Share times an oracle that was picked on other repeats.
	Replayed float64 `json:"replayed"`
	Retimed  float64 `json:"retimed"`
	// SameSplit counts the launches that the runtime split as the replay did.
	SameSplit int `json:"same_split"`
}

// RunLive runs the held-out launches on this machine, through the runtime with the
// static scheduler, and sets r.Live. Of the options it uses Worker, Budget, Timeout,
// Progress and those that select devices.
func (r *Result) RunLive(ctx context.Context, options sweep.Options) error {
	trials := make([]*sweep.Trial, len(r.launches))
	for i, l := range r.launches {
		trials[i] = &sweep.Trial{Row: l.Row, Model: l.model}
	}
	if err := sweep.RunTrials(ctx, options, trials); err != nil {
		return err
	}
	live := &Live{}
	var reached []*launch
	var shares []float64
	for i, t := range trials {
		if !t.Live.Measured() {
			live.Unreached++
			continue
		}
		l := r.launches[i]
		reached = append(reached, l)
		shares = append(shares, t.Oracle.Median()/t.Live.Median())
		var ran []float64
		for _, use := range t.Live.Devices {
			ran = append(ran, use.Share)
		}
		if floats.Distance(ran, fit.Shares(&l.Row.Points[l.chosen]), math.Inf(1)) < 0.04 {
			live.SameSplit++
		}
	}
	if len(reached) == 0 {
		return errors.New("the budget ended before the first live launch")
	}
	replayed := settings{}.score(reached)
	live.Programs = replayed.Programs
	live.Launches = replayed.Launches
	live.Replayed = replayed.OracleShare
	live.Retimed = replayed.RetimedShare
	live.Share = stat.GeometricMean(shares, nil)
	live.Percentile5 = quantile(0.05, shares)
	r.Live = live
	return nil
}
