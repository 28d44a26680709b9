package evaluate

import (
	"fmt"
	"slices"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/model/cost"
)

// A composition is a simulated machine: a measured CPU and GPU, each slowed, behind a slower link.
// Its times are composed from a launch's measured ones. The CPU's work and the GPU's kernel are
// stretched, each transfer gets its bytes' extra time, and a call grows by what that adds to the
// later device. Overheads and contention stay as measured. No formula of the model takes part.
type composition struct {
	name string
	// cpu and gpu are how many times longer their work takes, and link is bytes a second.
	cpu, gpu, link float64
}

var compositions = []composition{
	{name: "simulated PCIe 3 desktop", cpu: 2, gpu: 5, link: 12e9},
	{name: "simulated laptop", cpu: 4, gpu: 25, link: 6e9},
}

// The places of a composed machine's devices.
const composedCPU, composedGPU = 0, 1

// stages has a launch's measured seconds, without the devices' latencies.
type stages struct {
	cpu                      float64
	upload, kernel, download float64
	// gpuAlone is the point at which the GPU ran all of it.
	gpuAlone *sweepfile.Point
}

// compose returns the launches on every composition, as far as their times are known apart.
func compose(launches []*launch, examples []fit.Example) (composed []*launch) {
	key := func(r *sweepfile.Row) string { return fmt.Sprint(r.Program, " ", r.Size, r.Machine.ID()) }
	resident := map[string]*sweepfile.Row{}
	for _, e := range examples {
		if e.Row.Memory == sweepfile.Managed && e.Row.Workload != "" {
			resident[key(e.Row)] = e.Row
		}
	}
	for _, l := range launches {
		measured, known := stagesOf(l.Row, resident[key(l.Row)])
		if !known {
			continue
		}
		for _, c := range compositions {
			e := *l.Example
			e.Row = c.row(l.Row, &measured)
			composed = append(composed, &launch{Example: &e, family: l.family, simulated: c.name})
		}
	}
	return composed
}

// stagesOf takes a launch on the host's memory, and the same on resident data or nil.
func stagesOf(row, resident *sweepfile.Row) (s stages, known bool) {
	devices := row.Machine.Devices
	if resident == nil || len(devices) != 2 {
		return s, false
	}
	cpu, gpu := &devices[composedCPU], &devices[composedGPU]
	if cpu.Type != model.CPU || !cpu.HostMemory || gpu.Type == model.CPU || gpu.Rates.Pinned == 0 {
		return s, false
	}
	onCPU := measuredAlone(row, composedCPU)
	kernel := measuredAlone(resident, composedGPU)
	s.gpuAlone = measuredAlone(row, composedGPU)
	if onCPU == nil || kernel == nil || s.gpuAlone == nil {
		return s, false
	}
	s.cpu = max(onCPU.Median()-cpu.Rates.Latency, 0)
	s.kernel = max(kernel.Median()-gpu.Rates.Latency, 0)
	s.upload = kernel.Upload
	s.download = kernel.Download
	return s, true
}

func measuredAlone(row *sweepfile.Row, device int) *sweepfile.Point {
	i := slices.IndexFunc(row.Points, func(p sweepfile.Point) bool { return p.Measured() && p.Only() == device })
	if i < 0 {
		return nil
	}
	return &row.Points[i]
}

func (c *composition) row(from *sweepfile.Row, s *stages) *sweepfile.Row {
	row := *from
	row.Machine = c.machine(from.Machine)
	row.Varied = nil
	row.Points = slices.Clone(from.Points)
	link := from.Machine.Devices[composedGPU].Rates.Pinned
	unchanged := composition{cpu: 1, gpu: 1, link: link}
	for i := range row.Points {
		p := &row.Points[i]
		if p.Skipped == sweepfile.Unsplittable {
			continue
		}
		// A mix that was skipped has the overheads of the GPU alone.
		base := s.gpuAlone
		if p.Measured() {
			base = &from.Points[i]
		}
		added := c.seconds(s, p, link) - unchanged.seconds(s, base, link)
		shares := fit.Shares(p)
		*p = sweepfile.Point{Split: p.Split, Devices: []sweepfile.Use{{Share: shares[0]}, {Share: shares[1]}}}
		for _, seconds := range base.Seconds {
			p.Seconds = append(p.Seconds, max(seconds+added, seconds))
		}
	}
	return &row
}

// seconds returns the later device's time at a point, without overheads. link is the measured rate.
func (c *composition) seconds(s *stages, p *sweepfile.Point, link float64) float64 {
	shares := fit.Shares(p)
	share := shares[composedGPU]
	whole := s.gpuAlone.Devices[composedGPU]
	in, out := share*float64(whole.BytesIn), share*float64(whole.BytesOut)
	pieces := 1 + (in+out)/(4<<20)
	if p.Measured() {
		in, out = float64(p.Devices[composedGPU].BytesIn), float64(p.Devices[composedGPU].BytesOut)
	}
	slower := max(1/c.link-1/link, 0)
	upload := s.upload*in/float64(max(whole.BytesIn, 1)) + in*slower
	download := s.download*out/float64(max(whole.BytesOut, 1)) + out*slower
	kernel := share * s.kernel * c.gpu
	// The longest stage hides the others, but for their first and last pieces.
	longest := max(upload, kernel, download)
	onGPU := longest + (upload+kernel+download-longest)/pieces
	return max(shares[composedCPU]*s.cpu*c.cpu, onGPU)
}

// machine returns a machine with the rates that calibrating the composition would give.
func (c *composition) machine(m sweepfile.Machine) sweepfile.Machine {
	m.CPU = c.name + " from " + m.CPU
	m.Devices = slices.Clone(m.Devices)
	slow(&m.Devices[composedCPU].Device, c.cpu)
	slow(&m.Devices[composedGPU].Device, c.gpu)
	r := &m.Devices[composedGPU].Rates
	slower := max(1/c.link-1/r.Pinned, 0)
	for _, rate := range []*float64{&r.Pinned, &r.PinnedDown, &r.Ordinary, &r.OrdinaryDown} {
		*rate /= 1 + *rate*slower
	}
	for _, rate := range []*float64{&r.PinnedBoth, &r.OrdinaryBoth} {
		*rate /= 1 + *rate*slower/2
	}
	return m
}

func slow(d *model.Device, factor float64) {
	for _, rate := range []*float64{&d.Rates.Flops, &d.Rates.FlatFlops, &d.Rates.Specials, &d.Rates.Memory} {
		*rate /= factor
	}
	if d.Speeds == nil {
		return
	}
	speeds := *d.Speeds
	for _, table := range []*cost.Table{&speeds.Arithmetic, &speeds.Memory} {
		*table = slices.Clone(*table)
		for i := range *table {
			(*table)[i].Seconds *= factor
		}
	}
	d.Speeds = &speeds
}

// Simulated is the outcome on a machine that was composed from measured times, and never trained on.
type Simulated struct {
	Comparison
	Contested Comparison `json:"contested"`
}

func compareSimulated(composed []*launch) map[string]*Simulated {
	all := map[string]*Simulated{}
	for name, launches := range groupBy(composed, func(l *launch) string { return l.simulated }) {
		all[name] = &Simulated{compare(launches), compare(contestedOf(launches))}
	}
	return all
}
