package sweep

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/workload"
)

// Options configure a sweep. Only Output and Worker must be set.
type Options struct {
	// Output is the file to append to. Launches that it already has from a like
	// machine are not measured again.
	Output string
	// Worker returns a new command for a process that calls Serve.
	Worker func() *exec.Cmd
	// Build is the version of hpart, for the record.
	Build string

	// Programs lists workload files, folders of them, and the names or families of
	// built-in programs; "builtin" is all of those, and the default.
	Programs []string
	// Sizes, if positive, keeps that many of each program's sizes, the smallest.
	Sizes int
	// Synthetic is how many generated kernels to measure after the programs.
	Synthetic int
	// Seed selects the generated kernels.
	Seed uint64

	// Budget, if positive, ends the sweep after that time.
	Budget time.Duration
	// Longest leaves out launches that should take longer on their fastest device.
	// The default is two seconds.
	Longest time.Duration
	// Timeout is how long one call may take before its kernel counts as hung. The
	// default is 20 seconds, or ten times Longest if that is more.
	Timeout time.Duration

	// Devices, Discrete and InPlace are as in the runtime's options.
	Devices  string
	Discrete bool
	InPlace  string

	// Progress, if not nil, is called before each step, and Notice when a program
	// fails or does not split. Calls do not overlap.
	Progress func(Progress)
	Notice   func(string)
}

// Progress is how far a sweep has come.
type Progress struct {
	// Doing names the step, such as "saxpy at 4096".
	Doing string
	// Done is the estimated fraction of the time that has passed.
	Done float64
	// Left is the estimated time left, or 0 if it is too early to say.
	Left time.Duration
}

// A Summary counts a sweep's launches.
type Summary struct {
	Machine sweepfile.Machine `json:"machine"`
	// Measured and Failed launches have new rows. Earlier ones were in the file already.
	Measured int `json:"measured"`
	Failed   int `json:"failed"`
	Earlier  int `json:"earlier"`
	// Salvaged launches were cut off, and have rows of the times taken until then.
	Salvaged int `json:"salvaged"`
	// TooLong launches of the programs were left out under Options.Longest.
	TooLong int `json:"too_long"`
	// Unreached launches of the programs were cut off by the budget or an interrupt.
	Unreached int `json:"unreached"`
	// Synthetic is how many of the measured launches are of generated kernels.
	Synthetic int `json:"synthetic"`
}

// A Listing describes a program that a sweep would measure.
type Listing struct {
	Name   string  `json:"name"`
	Family string  `json:"family"`
	Bound  string  `json:"bound"`
	Sizes  []int64 `json:"sizes"`
}

// List describes the programs that Options.Programs would select.
func List(programs []string) ([]Listing, error) {
	selected, err := selectWorkloads(programs)
	var all []Listing
	for _, w := range selected {
		all = append(all, Listing{w.Name, w.Family, w.Bound, w.Sizes})
	}
	return all, err
}

func selectWorkloads(programs []string) ([]*workload.Workload, error) {
	builtin, err := workload.Builtin()
	if err != nil || len(programs) == 0 {
		return builtin, err
	}
	var selected []*workload.Workload
	for _, name := range programs {
		found := slices.DeleteFunc(slices.Clone(builtin), func(w *workload.Workload) bool {
			return name != "builtin" && name != w.Name && name != w.Family
		})
		if len(found) == 0 {
			found, err = loadWorkloads(name)
			if err != nil {
				return nil, err
			}
		}
		for _, w := range found {
			// Evaluation tells programs apart by name.
			i := slices.IndexFunc(selected, func(other *workload.Workload) bool { return other.Name == w.Name })
			if i < 0 {
				selected = append(selected, w)
			} else if selected[i].Text != w.Text || selected[i].Code.Source != w.Code.Source {
				return nil, fmt.Errorf("%s: another program is called %s too; rename the workload file", name, w.Name)
			}
		}
	}
	return selected, nil
}

// loadWorkloads reads a workload file, that beside a kernel, or all under a folder.
func loadWorkloads(path string) ([]*workload.Workload, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%s is neither a built-in program or family nor a file: %w", path, err)
	}
	if !info.IsDir() {
		if stem, isKernel := strings.CutSuffix(path, ".cl"); isKernel {
			path = stem + workload.Extension
		}
		w, err := workload.Load(path)
		return []*workload.Workload{w}, err
	}
	var all []*workload.Workload
	err = filepath.WalkDir(path+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		if _, is := workload.Stem(file); err != nil || entry.IsDir() || !is || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		w, err := workload.Load(file)
		all = append(all, w)
		return err
	})
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("%s holds no *%s file", path, workload.Extension)
	}
	return all, err
}
