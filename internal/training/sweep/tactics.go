package sweep

import (
	"math"
	"slices"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/model"
)

const (
	// stagedSeconds is the least time of a launch in which several cores copy for a device.
	stagedSeconds = 150e-6
	// No tactic makes up for more than variedFactor times the best time.
	variedFactor = 2.5
)

// vary adds the row's varied points, for each device that is a contender.
func (s *survey) vary() error {
	devices := s.row.Machine.Devices
	best := s.row.Best().Median()
	contends := func(d int) bool { return s.alone(d).Median() <= variedFactor*best }
	for d, device := range devices {
		var err error
		switch {
		case !contends(d):
		case !device.HostMemory:
			err = s.varyGuest(d)
		case device.Type == model.CPU:
			err = s.varyHost(d)
			inMix := len(devices) == 2 && !devices[1-d].HostMemory && contends(1-d)
			if err == nil && inMix && best >= stagedSeconds {
				err = s.varyMixes(d)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// alone returns the point at which one device has all the work.
func (s *survey) alone(d int) *sweepfile.Point {
	return &s.row.Points[slices.IndexFunc(s.row.Points, func(p sweepfile.Point) bool { return p.Only() == d })]
}

// varyGuest runs a device with memory of its own by each path, and with each local size.
func (s *survey) varyGuest(d int) error {
	rows := int64(1)
	if len(s.row.Global) > 1 {
		rows = s.row.Global[1]
	}
	for _, tactic := range slices.Concat(model.PathTactics(), model.GroupTactics(rows)) {
		if _, err := s.tryTactic(s.alone(d).Split, tactic); err != nil {
			return err
		}
	}
	return nil
}

// varyHost runs the CPU alone on ever fewer cores, which wake sooner and contend less, until that is clearly slower.
func (s *survey) varyHost(cpu int) error {
	whole := s.alone(cpu)
	for _, tactic := range s.coreTactics(cpu, false) {
		p, err := s.tryTactic(whole.Split, tactic)
		if p == nil || p.Median() > contenderFactor*whole.Median() {
			return err
		}
	}
	return nil
}

// varyMixes runs the best mix of two devices on some numbers of cores, which leave the rest to copy,
// and on each then the mix at which the devices should finish together.
func (s *survey) varyMixes(cpu int) error {
	var best *sweepfile.Point
	for i := range s.row.Points {
		if p := &s.row.Points[i]; p.Measured() && p.Only() < 0 && (best == nil || p.Median() < best.Median()) {
			best = p
		}
	}
	if best == nil {
		return nil
	}
	split := best.Split
	for _, tactic := range s.coreTactics(cpu, true) {
		p, err := s.tryTactic(split, tactic)
		if p == nil {
			return err
		}
		split = balanced(p)
		if _, err := s.tryTactic(split, tactic); err != nil {
			return err
		}
	}
	return nil
}

// coreTactics returns one for each number of cores. Of several, that is the one with the most on a larger CPU.
func (s *survey) coreTactics(cpu int, inMix bool) []model.Tactic {
	all := s.row.Machine.Devices[cpu].ComputeUnits
	return slices.CompactFunc(model.CoreTactics(inMix), func(a, b model.Tactic) bool { return a.Cores(all) == b.Cores(all) })
}

// balanced returns the mix of the grid that gives two devices shares in proportion to their speeds at p.
func balanced(p *sweepfile.Point) []int {
	speed := func(d int) float64 { return p.Devices[d].Share / max(p.Devices[d].Seconds[0], 1e-9) }
	tenths := int(math.Round(10 * speed(0) / (speed(0) + speed(1))))
	first := 10 * min(max(tenths, 1), 9)
	return []int{first, 100 - first}
}

// tryTactic adds a varied point with its first time. It returns nil if the row has that point
// already, or if the runtime does not run it as asked.
func (s *survey) tryTactic(split []int, tactic model.Tactic) (*sweepfile.Point, error) {
	if indexOf(s.row.Varied, split, tactic) >= 0 {
		return nil, nil
	}
	s.subject.reset()
	cold, report, err := s.subject.run(split, tactic)
	if err != nil || report.Tactic != tactic {
		return nil, err
	}
	for d, use := range report.Devices {
		if (use.Share > 0) != (split[d] > 0) {
			return nil, nil
		}
	}
	s.row.Varied = append(s.row.Varied, sweepfile.Point{Split: split, Tactic: tactic})
	p := &s.row.Varied[len(s.row.Varied)-1]
	if !tactic.LimitsCores() && cold.Seconds() < short { // a longer launch is slow to compare
		s.check(p)
	}
	return p, s.take(p, cold.Seconds() < short)
}
