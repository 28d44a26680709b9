package sweepfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hpart/hpart/model"
)

// Version is the version of the rows that hpart writes.
const Version = 1

// A Row is one launch, measured at every split in one run on one host.
type Row struct {
	Version  int       `json:"hpart_sweep"`
	Recorded time.Time `json:"recorded"`
	Machine  Machine   `json:"machine"`

	Program string `json:"program"`
	Family  string `json:"family"`
	// Bound is what limits the program by design: "memory", "transfer" or "compute".
	Bound string `json:"bound,omitempty"`
	// Synthetic marks a generated kernel, which is for training only.
	Synthetic bool `json:"synthetic"`

	// Size is the number from which the workload derives its range and arguments.
	Size   int64  `json:"size"`
	Memory Memory `json:"memory"`
	// Global has one number for each dimension. Local is empty if none was given.
	Global []int64 `json:"global"`
	Local  []int64 `json:"local,omitempty"`
	Args   []Arg   `json:"args"`

	// Points has every split of the grid, measured or not.
	Points []Point `json:"points"`
	// Varied has some splits again, each with a tactic.
	Varied []Point `json:"varied,omitempty"`
	// Partial says that Points has only some splits, so that the best is unknown: a sweep
	// was killed, a program recorded its own calls, or the memory is Managed. Training
	// reads such a row, and evaluation does not score it.
	Partial bool `json:"partial"`
	// Unsplit is the runtime's reason for keeping this launch on one device.
	Unsplit string `json:"unsplit,omitempty"`
	// Error says why the launch is of no use: it failed, or a split's result was wrong.
	Error string `json:"error,omitempty"`

	// Workload is the text of the workload file, which says what the buffers held.
	Workload string   `json:"workload,omitempty"`
	Kernel   string   `json:"kernel"`
	Options  []string `json:"options,omitempty"` // -D, -U, -I and -cl-*
	// Source is the kernel's file, and Headers what it includes, by relative path.
	Source  string            `json:"source"`
	Headers map[string]string `json:"headers,omitempty"`
	// Artifact is the compiled program, in a row from a launcher, which has no Source.
	Artifact string `json:"artifact,omitempty"`
}

// Memory is a kind of host memory.
type Memory string

// The kinds of host memory.
const (
	Ordinary Memory = "ordinary"
	Pinned   Memory = "pinned"
	// Managed data was on the device already. Such rows are partial, and each point is
	// one device's time for the whole kernel, with no transfer.
	Managed Memory = "managed"
)

// An Arg is one argument of a launch, without the contents of a buffer.
type Arg struct {
	Name string `json:"name"`
	// Value is a scalar or vector as text, and Data the bytes that the kernel got.
	Value string `json:"value,omitempty"`
	Data  []byte `json:"data,omitempty"`
	// Bytes is the size of a buffer, an image or local memory.
	Bytes int64 `json:"bytes,omitempty"`
	// Image is an image's width, height, depth and bytes a pixel.
	Image [4]int64 `json:"image,omitzero"`
}

// A Point is one split of a launch.
type Point struct {
	// Split is the percentage asked of each of the machine's devices.
	Split []int `json:"split"`
	// Tactic is set at a point of Row.Varied.
	Tactic model.Tactic `json:"tactic,omitempty"`
	// Seconds is the time of each warm call, from host buffers to host buffers, in
	// the order measured. Repeats of a row's points are interleaved.
	Seconds []float64 `json:"seconds,omitempty"`
	// Devices is what the runtime reported for each of the machine's devices.
	Devices []Use `json:"devices,omitempty"`
	// Upload and Download are the seconds, apart from the kernel's, that it took to bring
	// Managed data to the device from ordinary memory, and the results back.
	Upload   float64 `json:"upload,omitempty"`
	Download float64 `json:"download,omitempty"`
	// Skipped says why there are no Seconds.
	Skipped Skip `json:"skipped,omitempty"`
	// Estimate is the time in seconds expected of a Hopeless point. It is not a measurement.
	Estimate float64 `json:"estimate,omitempty"`
	// Note is the runtime's explanation of a Failed point.
	Note string `json:"note,omitempty"`
}

// Skip is a reason for a point to have no times.
type Skip string

// The reasons.
const (
	// Hopeless is a split expected to be several times slower than the best.
	Hopeless Skip = "hopeless"
	// Unsplittable is a mix that the runtime would run on one device: the launch
	// cannot be split, or has too few work-groups.
	Unsplittable Skip = "unsplittable"
	// Failed is a split that needs a device that could not run the kernel.
	Failed Skip = "failed"
)

// A Use is what one device did at one point.
type Use struct {
	// Share is the fraction of the work-items that the device really ran.
	Share float64 `json:"share"`
	// Seconds is the device's own time in each repeat, its transfers included.
	Seconds  []float64 `json:"seconds,omitempty"`
	BytesIn  int64     `json:"bytes_in,omitempty"`
	BytesOut int64     `json:"bytes_out,omitempty"`
}

// Measured reports whether the point has times.
func (p *Point) Measured() bool { return len(p.Seconds) > 0 }

// Only returns the device that has all the work, or -1 for a mix.
func (p *Point) Only() int { return slices.Index(p.Split, 100) }

// Median returns the point's median time in seconds, or +Inf if it has none.
func (p *Point) Median() float64 { return median(p.Seconds) }

// median takes the mean of the middle two of an even number.
func median(values []float64) float64 {
	if len(values) == 0 {
		return math.Inf(1)
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Best returns the measured point with the least median time, or nil.
func (r *Row) Best() *Point {
	var best *Point
	for i := range r.Points {
		if p := &r.Points[i]; p.Measured() && (best == nil || p.Median() < best.Median()) {
			best = p
		}
	}
	return best
}

// Check reports the first thing in r that a reader could not rely on.
func (r *Row) Check() error {
	switch {
	case r.Program == "" || r.Source == "" && r.Artifact == "":
		return errors.New("the row has no program or no source")
	case len(r.Machine.Devices) == 0:
		return errors.New("the row names no devices")
	case r.Memory != Ordinary && r.Memory != Pinned && r.Memory != Managed:
		return fmt.Errorf("unknown kind of memory %q", r.Memory)
	case r.Error != "":
		return nil
	case len(r.Global) < 1 || len(r.Global) > 3 || slices.Min(r.Global) < 1:
		return fmt.Errorf("the range %v is not one to three positive numbers", r.Global)
	case len(r.Local) > 0 && (len(r.Local) != len(r.Global) || slices.Min(r.Local) < 1):
		return fmt.Errorf("the local size %v does not suit the range %v", r.Local, r.Global)
	case r.Memory == Managed && (!r.Partial || slices.ContainsFunc(r.Points, func(p Point) bool { return p.Only() < 0 })):
		return errors.New("a row on managed memory must be partial, with one device at each point")
	case r.Best() == nil:
		return errors.New("the row has neither times nor an error")
	}
	for _, a := range r.Args {
		if a.Bytes < 0 {
			return fmt.Errorf("the argument %s has %d bytes", a.Name, a.Bytes)
		}
	}
	for _, d := range r.Machine.Devices {
		if err := cmp.Or(d.Rates.Check(), d.Speeds.Check()); err != nil {
			return fmt.Errorf("%s: %w", d.Name, err)
		}
	}
	for _, p := range slices.Concat(r.Points, r.Varied) {
		if err := p.check(len(r.Machine.Devices)); err != nil {
			return fmt.Errorf("split %v: %w", p.Split, err)
		}
	}
	if slices.ContainsFunc(r.Varied, func(p Point) bool { return p.Tactic == model.NoTactic || !p.Measured() }) {
		return errors.New("a varied point has no tactic or no times")
	}
	return nil
}

// A time outside leastSeconds and MostSeconds was not measured, and would overflow a fit.
const leastSeconds, MostSeconds = 1e-12, 1e9

func (p *Point) check(devices int) error {
	total := 0
	for _, percent := range p.Split {
		total += percent
	}
	switch {
	case len(p.Split) != devices || total != 100 || slices.Min(p.Split) < 0:
		return fmt.Errorf("want %d percentages that add up to 100", devices)
	case p.Measured() == (p.Skipped != ""):
		return errors.New("want either times or a reason for skipping")
	case p.Estimate < 0 || p.Estimate > MostSeconds:
		return fmt.Errorf("no call should take %g seconds", p.Estimate)
	case min(p.Upload, p.Download) < 0 || max(p.Upload, p.Download) > MostSeconds:
		return fmt.Errorf("no transfers take %g and %g seconds", p.Upload, p.Download)
	case p.Measured() && len(p.Devices) != devices:
		return fmt.Errorf("has reports of %d devices, want %d", len(p.Devices), devices)
	}
	for _, s := range p.Seconds {
		// A null, which is how pandas writes NaN, arrives here as zero.
		if !(s > 0) {
			return errors.New("a time is NaN, missing or not a positive number")
		}
		if s < leastSeconds || s > MostSeconds {
			return fmt.Errorf("no call takes %g seconds", s)
		}
	}
	return nil
}
