package launches

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/hpart/hpart/internal/bench/timing"
	"github.com/hpart/hpart/internal/plaintext"
	"github.com/hpart/hpart/internal/wholefile"

	hpart "github.com/hpart/hpart/runtime"
)

const (
	format  = "hpart-bench"
	version = 1
)

// A Result is all that a run measured. Times are in seconds.
type Result struct {
	Format   string    `json:"format"`
	Version  int       `json:"version"`
	Recorded time.Time `json:"recorded"`
	Machine  Machine   `json:"machine"`
	// Planned is how many rows a whole run has.
	Planned int   `json:"planned"`
	Rows    []Row `json:"rows"`
	// Summary follows from the rows.
	Summary []Figure `json:"summary"`
}

// A Machine is a host with the two devices that a run used.
type Machine struct {
	// Build is the version of hpart that measured.
	Build string       `json:"build"`
	Cores int          `json:"cores"`
	CPU   hpart.Device `json:"cpu"`
	GPU   hpart.Device `json:"gpu"`
	// Up and Down are the link's bytes a second to and from pinned memory. Staging
	// is the rate at which all cores together copy ordinary memory to pinned.
	Up      float64 `json:"up"`
	Down    float64 `json:"down"`
	Staging float64 `json:"staging"`
}

// standIn reports whether the GPU's part is played by a CPU with memory of its own.
func (m *Machine) standIn() bool { return m.GPU.Type == "cpu" }

// Memory is a kind of host memory.
type Memory string

// The kinds of host memory.
const (
	Ordinary Memory = "ordinary"
	Pinned   Memory = "pinned"
)

var memories = []Memory{Ordinary, Pinned}

// A Contender is a way to run a launch.
type Contender string

// The contenders.
const (
	PlainCPU  Contender = "plain-cpu"
	PlainGPU  Contender = "plain-gpu"
	HpartCPU  Contender = "hpart-cpu"
	HpartGPU  Contender = "hpart-gpu"
	Static    Contender = Contender(hpart.Static)
	Dynamic   Contender = Contender(hpart.Dynamic)
	HGuided   Contender = Contender(hpart.HGuided)
	Auto      Contender = Contender(hpart.Auto)
	BestSplit Contender = "best-split"
	StarPU    Contender = "starpu"
)

var contenders = []Contender{PlainCPU, PlainGPU, HpartCPU, HpartGPU, Static, Dynamic, HGuided, Auto, BestSplit, StarPU}

// A Row is one program at one size, on one kind of memory.
type Row struct {
	Program string `json:"program"`
	Class   Class  `json:"class"`
	Size    Size   `json:"size"`
	N       int64  `json:"n"`
	Memory  Memory `json:"memory"`
	// Bytes is the size of all buffers; In of those that go up, and Out of those that come back.
	Bytes int64 `json:"bytes"`
	In    int64 `json:"in"`
	Out   int64 `json:"out"`
	// CPUKernel and GPUKernel are the original kernel's best times, with the data in place.
	CPUKernel float64 `json:"cpu_kernel"`
	GPUKernel float64 `json:"gpu_kernel"`
	// Floor and StagedFloor are bounds on any call's time, without and with the
	// cost of copying ordinary memory to pinned.
	Floor       float64                      `json:"floor"`
	StagedFloor float64                      `json:"staged_floor"`
	Timings     map[Contender]*timing.Timing `json:"timings,omitempty"`
	// Cold is there if cold starts were asked for.
	Cold *Cold `json:"cold,omitempty"`
	// Error says why the row has no timings.
	Error string `json:"error,omitempty"`
	// TooLong says that it has none because no device would be done in time.
	TooLong bool `json:"too_long,omitempty"`
}

// Best returns the least median among the contenders, or 0 if that is not known:
// one of them is missing or failed, or was not run and might have won.
func (r *Row) Best(among ...Contender) float64 {
	var best *timing.Timing
	for _, c := range among {
		t := r.Timings[c]
		if t == nil || t.Error != "" {
			return 0
		}
		if best == nil || max(t.Median, t.Estimate) < max(best.Median, best.Estimate) {
			best = t
		}
	}
	if best == nil {
		return 0
	}
	return best.Median
}

// Failures returns a line for each row or contender that failed or gave a wrong result.
func (r *Result) Failures() []string {
	var lines []string
	for _, row := range r.Rows {
		where := fmt.Sprintf("%s, %s, %s memory", row.Program, row.Size, row.Memory)
		if row.Error != "" {
			lines = append(lines, where+": "+row.Error)
		}
		for _, c := range contenders {
			if t := row.Timings[c]; t != nil && t.Error != "" {
				lines = append(lines, fmt.Sprintf("%s: %s: %s", where, c, t.Error))
			}
		}
		if cold := row.Cold; cold != nil && cold.Auto.Error+cold.Held.Error != "" {
			lines = append(lines, fmt.Sprintf("%s: from cold: %s", where, cmp.Or(cold.Auto.Error, cold.Held.Error)))
		}
	}
	return lines
}

func (r *Result) save(path string) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return wholefile.Write(path, append(text, '\n'), 0o666)
}

// Load reads a result, and works out its summary afresh.
func Load(path string) (*Result, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

func decode(data []byte) (*Result, error) {
	decoded, err := plaintext.Decode(data)
	if err != nil {
		return nil, err
	}
	text := []byte(decoded)
	var head struct {
		Format  string
		Version int
	}
	switch err := json.Unmarshal(text, &head); {
	case err != nil && bytes.Contains(text, []byte(format)):
		return nil, fmt.Errorf("the result is damaged: %w", plaintext.ExplainJSON(text, err))
	case err != nil || head.Format != format:
		return nil, errors.New("not a result of hpart bench")
	case head.Version != version:
		return nil, fmt.Errorf("the result has version %d, and this hpart reads version %d", head.Version, version)
	}
	r := new(Result)
	if err := json.Unmarshal(text, r); err != nil {
		return nil, fmt.Errorf("the result is damaged: %w", plaintext.ExplainJSON(text, err))
	}
	for _, row := range r.Rows {
		if err := row.checkNames(); err != nil {
			return nil, fmt.Errorf("%s: %w", row.Program, err)
		}
	}
	r.Summary = summarise(r.Rows)
	return r, nil
}

// checkNames refuses a row that the tables would leave out without a word.
func (r *Row) checkNames() error {
	return cmp.Or(timing.CheckNames("size", []Size{r.Size}, sizes), timing.CheckNames("kind of memory", []Memory{r.Memory}, memories),
		timing.CheckNames("contender", slices.Collect(maps.Keys(r.Timings)), contenders))
}
