// Package summary says what became of an unmodified program's launches. Each process
// that uses the drop-in leaves its own part in a folder, and `hpart exec` adds them up.
package summary

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/hpart/hpart/internal/wholefile"
)

// The variables that `hpart exec` sets for the drop-in.
const (
	// FolderVariable names the folder for the parts.
	FolderVariable = "HPART_EXEC_FOLDER"
	// DetailVariable is on if more than Launches and PassedThrough is wanted.
	DetailVariable = "HPART_EXEC_DETAIL"
)

// Counts are totals over launches.
type Counts struct {
	Launches int64 `json:"launches"`
	// Split counts those that ran on more than one device.
	Split int64 `json:"split"`
	// PassedThrough counts those that a driver ran from the program's own code.
	PassedThrough int64 `json:"passed_through"`
	Failed        int64 `json:"failed"`
	// BytesIn and BytesOut were copied to and from devices with memory of their own.
	BytesIn  int64         `json:"bytes_in"`
	BytesOut int64         `json:"bytes_out"`
	Time     time.Duration `json:"time_ns"`
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Launches += other.Launches
	c.Split += other.Split
	c.PassedThrough += other.PassedThrough
	c.Failed += other.Failed
	c.BytesIn += other.BytesIn
	c.BytesOut += other.BytesOut
	c.Time += other.Time
}

// A Summary's bytes include those that the program's reads, writes and maps moved.
type Summary struct {
	Counts
	// Kernels is in order of time, the longest first.
	Kernels []*Kernel `json:"kernels"`
}

// A Kernel stands for all that have one name.
type Kernel struct {
	Name string `json:"name"`
	Counts
	Devices []Device `json:"devices"`
	// Reasons counts the launches that were not split, by their reason.
	Reasons map[string]int64 `json:"reasons"`
}

// A Device is one device's part in a kernel's launches, on one back end.
type Device struct {
	// Position is the device's among those in use, as in a split.
	Position  int    `json:"position"`
	Name      string `json:"name"`
	Backend   string `json:"backend"`
	Launches  int64  `json:"launches"`
	WorkItems int64  `json:"work_items"`
}

// AddDevice adds a device's part.
func (k *Kernel) AddDevice(part Device) {
	for i := range k.Devices {
		d := &k.Devices[i]
		if d.Position == part.Position && d.Name == part.Name && d.Backend == part.Backend {
			d.Launches += part.Launches
			d.WorkItems += part.WorkItems
			return
		}
	}
	k.Devices = append(k.Devices, part)
}

// The starts of the reasons for which launches were passed through, or failed.
const (
	PassedPrefix = "passed through: "
	FailedPrefix = "failed: "
)

// AddReason counts launches that were not split. Reasons may quote sizes, so their number is bounded.
func (k *Kernel) AddReason(reason string, launches int64) {
	const maxReasons = 32
	if k.Reasons[reason] == 0 && len(k.Reasons) >= maxReasons {
		reason = "other reasons"
	}
	k.Reasons[reason] += launches
}

// NewKernel returns a kernel without launches.
func NewKernel(name string) *Kernel {
	return &Kernel{Name: name, Devices: []Device{}, Reasons: map[string]int64{}}
}

// Add adds other to s.
func (s *Summary) Add(other *Summary) {
	s.Counts.Add(other.Counts)
	for _, more := range other.Kernels {
		i := slices.IndexFunc(s.Kernels, func(k *Kernel) bool { return k.Name == more.Name })
		if i < 0 {
			i = len(s.Kernels)
			s.Kernels = append(s.Kernels, NewKernel(more.Name))
		}
		k := s.Kernels[i]
		k.Add(more.Counts)
		for _, d := range more.Devices {
			k.AddDevice(d)
		}
		for reason, launches := range more.Reasons {
			k.AddReason(reason, launches)
		}
	}
	slices.SortFunc(s.Kernels, func(a, b *Kernel) int { return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Name, b.Name)) })
}

// Save writes s as JSON.
func (s *Summary) Save(path string) error {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return wholefile.Write(path, append(text, '\n'), 0o666)
}
