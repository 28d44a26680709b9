package sweep

import (
	"math"
	"slices"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/model"
)

// stagedSeconds is the least time of a launch in which several cores copy for a device.
const stagedSeconds = 150e-6

// limitCores adds the row's limited points, where the CPU is a contender on ordinary memory.
// Alone, fewer cores wake sooner and contend less. In a mix they leave the rest to copy.
func (s *survey) limitCores() error {
	devices := s.row.Machine.Devices
	cpu := slices.IndexFunc(devices, func(d sweepfile.Device) bool { return d.Type == model.CPU && d.HostMemory })
	best := s.row.Best().Median()
	if cpu < 0 || s.row.Memory != sweepfile.Ordinary || s.whole[cpu] > hopelessFactor*best {
		return nil
	}
	if err := s.limitAlone(cpu); err != nil {
		return err
	}
	if len(devices) != 2 || devices[1-cpu].HostMemory || best < stagedSeconds || s.whole[1-cpu] > hopelessFactor*best {
		return nil
	}
	return s.limitMixes(cpu)
}

// limitAlone runs the CPU alone on ever fewer cores, until that is clearly slower.
func (s *survey) limitAlone(cpu int) error {
	split := make([]int, len(s.whole))
	split[cpu] = 100
	whole := &s.row.Points[indexOf(s.row.Points, split, 0)]
	if !whole.Measured() {
		return nil
	}
	all := s.row.Machine.Devices[cpu].ComputeUnits
	for _, cores := range slices.Compact([]int{all / 2, max(all/4, 1), 1}) {
		p, err := s.tryLimited(split, cpu, cores)
		if p == nil || p.Median() > contenderFactor*whole.Median() {
			return err
		}
	}
	return nil
}

// limitMixes runs the best mix of two devices on some numbers of cores, and on each then the
// mix at which the devices should finish together.
func (s *survey) limitMixes(cpu int) error {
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
	all := s.row.Machine.Devices[cpu].ComputeUnits
	for _, cores := range slices.Compact([]int{all * 3 / 4, all / 2, all / 4}) {
		p, err := s.tryLimited(split, cpu, cores)
		if p == nil {
			return err
		}
		split = balanced(p)
		if _, err := s.tryLimited(split, cpu, cores); err != nil {
			return err
		}
	}
	return nil
}

// balanced returns the mix of the grid that gives two devices shares in proportion to their speeds at p.
func balanced(p *sweepfile.Point) []int {
	speed := func(d int) float64 { return p.Devices[d].Share / max(p.Devices[d].Seconds[0], 1e-9) }
	tenths := int(math.Round(10 * speed(0) / (speed(0) + speed(1))))
	first := 10 * min(max(tenths, 1), 9)
	return []int{first, 100 - first}
}

// tryLimited adds a limited point with its first time. It returns nil if the row has that point
// already, or if the runtime does not run it as asked.
func (s *survey) tryLimited(split []int, cpu, cores int) (*sweepfile.Point, error) {
	if cores < 1 || indexOf(s.row.Limited, split, cores) >= 0 {
		return nil, nil
	}
	s.subject.reset()
	cold, report, err := s.subject.run(split, cores)
	if err != nil || report.Devices[cpu].Cores != cores {
		return nil, err
	}
	for d, use := range report.Devices {
		if (use.Share > 0) != (split[d] > 0) {
			return nil, nil
		}
	}
	s.row.Limited = append(s.row.Limited, sweepfile.Point{Split: split, Cores: cores})
	p := &s.row.Limited[len(s.row.Limited)-1]
	if err := s.take(p, cold.Seconds() < short); err != nil {
		return nil, err
	}
	return p, nil
}
