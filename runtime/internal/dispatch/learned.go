package dispatch

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hpart/hpart/internal/prune"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/wholefile"
	"github.com/hpart/hpart/runtime/internal/policy"
	"github.com/hpart/hpart/runtime/internal/program"
	"github.com/hpart/hpart/runtime/internal/telemetry"
)

// What launches have shown outlasts the process in two ways. Lessons go to the cache, for the next
// process to start from. Times go to a sweep file, for training, if the caller names one.

// A lessonFile keeps a kernel's lessons. It only ever saves time, so a failure to read or write
// it is not an error.
type lessonFile struct {
	folder  string // "" if there is no cache
	program *loadedProgram
	kernel  string
}

const lessonSuffix = ".json"

func (f *lessonFile) path() string {
	sum := sha256.Sum256(append(slices.Clip(f.program.digest()), f.kernel...))
	return filepath.Join(f.folder, fmt.Sprintf("%x%s", sum, lessonSuffix))
}

func (f *lessonFile) read() []byte {
	if f.folder == "" {
		return nil
	}
	data, _ := os.ReadFile(f.path())
	return data
}

func (f *lessonFile) write(data []byte) {
	if f.folder != "" && data != nil && os.MkdirAll(f.folder, 0o700) == nil && wholefile.Write(f.path(), data, 0o600) == nil {
		prune.Oldest(f.folder, lessonSuffix)
	}
}

// digest hashes all on which a program's lessons depend: its code, the devices with their rates,
// the path of the model, and the options that limit a search. It does not load the model, which
// a context with one device may never need.
func (e *Engine) digest(p *loadedProgram, variants []program.Variant) []byte {
	const format = 1
	hash := sha256.New()
	add := json.NewEncoder(hash).Encode
	_ = add([]any{format, p.Compiled.Source, p.Compiled.Options, e.Calibrations(), e.config.Model, e.config.Search, e.config.Cut})
	for _, v := range variants {
		_ = add([]any{v.Devices, v.Options, v.Binary, cmp.Or(v.Compiled, p.Compiled).Source})
	}
	return hash.Sum(nil)
}

// SaveLearned appends to a sweep file the times that have not been saved. The empty path stands
// for the configured one, if there is any.
func (e *Engine) SaveLearned(path string) error {
	path = cmp.Or(path, e.config.Learned)
	if path == "" {
		return nil
	}
	if err := telemetry.CheckLearnedFile(path); err != nil {
		return err
	}
	e.flushSamples()
	e.mu.Lock()
	kernels := slices.Collect(maps.Values(e.kernels))
	e.mu.Unlock()

	var learned telemetry.LearnedRows
	var drafts []policy.Draft
	for _, k := range kernels {
		var rows []sweepfile.Row
		for _, draft := range k.policy.Drafts() {
			drafts = append(drafts, draft)
			rows = append(rows, draft.Row)
		}
		if err := learned.Add(k.Program.Compiled, rows); err != nil {
			return err
		}
	}
	if len(drafts) == 0 {
		e.Log.Printf("warning: nothing was saved to %s: no launch has been repeated often enough under the auto scheduler since the last save", path)
		return nil
	}
	if err := learned.Append(path); err != nil {
		return err
	}
	for _, draft := range drafts {
		draft.MarkSaved()
	}
	return sweepfile.Flush(path)
}
