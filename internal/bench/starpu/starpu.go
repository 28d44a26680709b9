// Package starpu drives the harness in training/bench/starpu, whose opening
// comment gives the protocol.
package starpu

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hpart/hpart/internal/plain"
)

// TransferWeights holds the STARPU_SCHED_BETA of each of the harness's policies.
var TransferWeights = []float64{1, 0.25, 3}

// A Harness is a running harness. It is dead after any error.
type Harness struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Scanner
	stderr bytes.Buffer
	data   *os.File
	// results has each argument's place in data, or 0 if it is no output.
	results []int64
}

// Start starts the program at path on the devices of those names. It keeps its
// files, and StarPU's calibration, in the folder dir. Variables in env, as
// NAME=VALUE, apply unless the environment sets them.
func Start(path, dir, cpu, gpu string, env ...string) (*Harness, error) {
	data, err := os.Create(filepath.Join(dir, "data"))
	if err != nil {
		return nil, err
	}
	h := &Harness{cmd: exec.Command(path, cpu, gpu, data.Name()), data: data}
	h.cmd.Env = slices.Concat(env, os.Environ(), []string{"STARPU_HOME=" + dir})
	h.cmd.Stderr = &h.stderr
	var out io.Reader
	h.in, err = h.cmd.StdinPipe()
	if err == nil {
		out, err = h.cmd.StdoutPipe()
	}
	if err == nil {
		err = h.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, data.Close())
	}
	h.out = bufio.NewScanner(out)
	return h, nil
}

// Dead reports whether the harness has ended.
func (h *Harness) Dead() bool { return h.cmd.ProcessState != nil }

// Close ends the harness.
func (h *Harness) Close() {
	// It may have ended already, and leaves nothing of value.
	_ = h.cmd.Process.Kill()
	_ = h.cmd.Wait()
	_ = h.data.Close()
}

func (h *Harness) ask(command string) (elapsed time.Duration, gpuBlocks int, err error) {
	_, _ = fmt.Fprintln(h.in, command) // if this fails, so does reading
	for h.out.Scan() {
		if _, err := fmt.Sscanf(h.out.Text(), "ok %d %d", &elapsed, &gpuBlocks); err == nil {
			return elapsed, gpuBlocks, nil
		}
	}
	h.Close()
	said := strings.Join(strings.Fields(h.stderr.String()), " ")
	return 0, 0, fmt.Errorf("the StarPU harness ended (%v): %s", h.cmd.ProcessState, said[max(0, len(said)-400):])
}

// A Launch is cut into blocks along the last dimension of its range.
type Launch struct {
	Source, Kernel string
	Pinned         bool
	Dims           int
	Global         [3]int
	Args           []plain.Arg
	// Shared is the index of the buffer that is not cut, or -1.
	Shared int
}

// Load gives the harness a launch, with a copy of its data.
func (h *Harness) Load(l Launch) error {
	words := []any{"load", l.Kernel, len(l.Source), flag(l.Pinned), l.Dims, triple(l.Global), len(l.Args)}
	_, err := h.data.WriteAt([]byte(l.Source), 0)
	end := int64(len(l.Source))
	h.results = make([]int64, len(l.Args))
	for i, a := range l.Args {
		contents := a.Buffer
		if contents == nil {
			contents = a.Value
		}
		start, size := end, int64(len(contents))
		err = errors.Join(err, inChunks(h.data.WriteAt, contents, start))
		end += size
		if a.Out {
			h.results[i] = end
			end += size
		}
		words = append(words, kind(a), flag(i == l.Shared), size+int64(a.Local), start, h.results[i])
	}
	if err == nil {
		_, _, err = h.ask(strings.TrimSpace(fmt.Sprintln(words...)))
	}
	return err
}

func kind(a plain.Arg) string {
	switch {
	case a.Value != nil:
		return "v"
	case a.Buffer == nil:
		return "l"
	case a.In && a.Out:
		return "u"
	case a.Out:
		return "w"
	}
	return "r"
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

func triple(sizes [3]int) string { return fmt.Sprint(sizes[0], sizes[1], sizes[2]) }

// A Cut says how a launch becomes tasks.
type Cut struct {
	Blocks int
	UseCPU bool
	// Local is the CPU's local size, then the GPU's. Neither may be left open.
	Local [2][3]int
}

// Cut cuts the launch into blocks and calibrates StarPU's model of them.
func (h *Harness) Cut(c Cut) error {
	_, _, err := h.ask(fmt.Sprintf("cut %d %d %s %s", c.Blocks, flag(c.UseCPU), triple(c.Local[0]), triple(c.Local[1])))
	return err
}

// Run times one call under a policy, and says how many blocks the GPU took. If
// outputs is not nil, the call starts from the loaded data, and each output
// argument's result is copied to its entry.
func (h *Harness) Run(policy int, outputs [][]byte) (elapsed time.Duration, gpuBlocks int, err error) {
	elapsed, gpuBlocks, err = h.ask(fmt.Sprint("run ", policy, flag(outputs != nil)))
	for i := 0; i < len(outputs) && err == nil; i++ {
		if h.results[i] != 0 {
			err = inChunks(h.data.ReadAt, outputs[i], h.results[i])
		}
	}
	return elapsed, gpuBlocks, err
}

// inChunks reads or writes data at offset, on all cores.
func inChunks(move func([]byte, int64) (int, error), data []byte, offset int64) error {
	const chunk = 4 << 20
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for start := 0; start < len(data); start += chunk {
		group.Go(func() error {
			_, err := move(data[start:min(start+chunk, len(data))], offset+int64(start))
			return err
		})
	}
	return group.Wait()
}
