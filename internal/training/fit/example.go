package fit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/sweep"
	"github.com/hpart/hpart/model"
)

// An Example is a measured launch with what the model sees of it.
type Example struct {
	Row      *sweepfile.Row
	Features features.Vector
	// Kernel is the name of the row's kernel, which the row may leave open.
	Kernel string
}

// Read returns the examples of some sweep files. Its errors name the file.
func Read(paths []string) ([]Example, error) {
	var all []Example
	for _, path := range paths {
		rows, err := sweep.Read(path)
		if err != nil {
			return nil, err
		}
		examples, err := Examples(rows)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, examples...)
	}
	return all, nil
}

// Examples computes the features of each row, from its source and arguments. It
// leaves out rows in which a device failed: their times are
// those of a fault, and their best split is unknown.
func Examples(rows []sweepfile.Row) ([]Example, error) {
	var binder sweep.Binder
	var examples []Example
	for i := range rows {
		row := &rows[i]
		if slices.ContainsFunc(row.Points, isFault) {
			continue
		}
		kernel, launch, err := binder.Bind(row)
		if err != nil {
			return nil, fmt.Errorf("%s at size %d: %w", row.Program, row.Size, err)
		}
		var memory []features.Memory
		if row.Memory != sweepfile.Ordinary { // managed buffers are pinned too
			memory = slices.Repeat([]features.Memory{features.Pinned}, len(kernel.Params))
		}
		evaluator := region.New(kernel, launch)
		vector := features.Extract(kernel, launch, evaluator, memory)
		vector.Localise(kernel, launch, evaluator, sweep.Contents(row, kernel))
		examples = append(examples, Example{row, vector, kernel.Name})
	}
	if len(examples) == 0 && len(rows) > 0 {
		return nil, errors.New("a device failed in every launch; sweep again without it, with --devices")
	}
	return examples, nil
}

func isFault(p sweepfile.Point) bool { return p.Skipped == sweepfile.Failed }

// Devices describes the devices on which the example was measured. Those of a row on
// managed memory had the data, so that its times train the kernels' terms and not the links'.
func (e *Example) Devices() []model.Device {
	devices := make([]model.Device, len(e.Row.Machine.Devices))
	for i, d := range e.Row.Machine.Devices {
		devices[i] = d.Device
		if e.Row.Memory == sweepfile.Managed {
			devices[i] = d.Resident()
		}
	}
	return devices
}

// Shares returns each device's share at a point: what it really ran, or, if the
// point was skipped, what it would have been asked to.
func Shares(p *sweepfile.Point) []float64 {
	shares := make([]float64, len(p.Split))
	sum := 0.0
	for i, use := range p.Devices[:min(len(p.Devices), len(shares))] {
		shares[i] = max(use.Share, 0)
		sum += shares[i]
	}
	if !p.Measured() || math.Abs(sum-1) > 0.01 {
		for i, percent := range p.Split {
			shares[i] = float64(percent) / 100
		}
	}
	return shares
}

// A sample is an example in the form that the losses need.
type sample struct {
	*Example
	devices []model.Device
	splits  []split
	// contested says that two devices, each alone, are near enough to gain by sharing.
	contested bool
}

// A split is a point with a time, measured or estimated.
type split struct {
	shares   []float64
	logTime  float64
	regret   float64 // logTime less that of the best split
	weight   float64 // of its error in time; a sample's weights sum to 1
	measured bool
}

// estimateWeight is what a sweep's estimate of a hopeless split counts for,
// beside a measurement.
const estimateWeight = 0.3

// A device within shareableFactor of the best time could take a tenth of the work, if
// that time is over shareableSeconds.
const shareableFactor, shareableSeconds = 10, 100e-6

// typical returns a point's time. Of two, it takes the lesser: disturbances only ever
// add time, and two are too few for a median to drop one.
func typical(p *sweepfile.Point) float64 {
	if len(p.Seconds) == 2 {
		return slices.Min(p.Seconds)
	}
	return p.Median()
}

func newSample(e *Example) sample {
	s := sample{Example: e, devices: e.Devices()}
	best := math.Inf(1)
	for i := range e.Row.Points {
		best = min(best, math.Log(typical(&e.Row.Points[i])))
	}
	sum, competitive := 0.0, 0
	for i := range e.Row.Points {
		p := &e.Row.Points[i]
		seconds, weight := typical(p), 1.0
		if !p.Measured() {
			if p.Skipped != sweepfile.Hopeless || !(p.Estimate > 0) {
				continue
			}
			seconds, weight = p.Estimate, estimateWeight
		}
		regret := max(math.Log(seconds)-best, 0)
		// An error matters less where nobody would choose the split. Single devices
		// matter always: every mix has to be compared with them.
		weight *= max(math.Exp(-regret), 0.2)
		if slices.Max(p.Split) == 100 {
			weight *= 3
			if regret < math.Log(shareableFactor) {
				competitive++
			}
		}
		s.splits = append(s.splits, split{Shares(p), best + regret, regret, weight, p.Measured()})
		sum += weight
	}
	s.contested = competitive > 1 && best > math.Log(shareableSeconds)
	for i := range s.splits {
		s.splits[i].weight /= sum
	}
	return s
}
