package launches

import (
	"cmp"
	"errors"
	"os/exec"
	"slices"
	"time"

	"github.com/hpart/hpart/internal/bench/timing"
)

// Options configure a run. An empty list stands for all.
type Options struct {
	// Output is the file that holds the result, rewritten after each row.
	Output string
	// Build is the version of hpart, for the record.
	Build string
	// Worker returns a command that calls Serve.
	Worker func() *exec.Cmd

	// Programs has names of programs and of classes. With "held-out" among them, the classes
	// are those of the held-out programs.
	Programs   []string
	Sizes      []Size
	Memories   []Memory
	Contenders []Contender
	// Devices names the CPU and then the GPU, as hpart.Options.Devices does.
	// The default is the first of each.
	Devices string
	// StarPU is the path of the StarPU harness, if there is one.
	StarPU string

	// Cold adds to each row the first calls of new processes with empty caches.
	Cold bool

	// Budget bounds the whole run, builds included. Zero is no bound.
	Budget time.Duration
	// Longest is the time above which a device is not run alone. The default is 250 ms.
	Longest time.Duration

	// Progress, if not nil, is told of each step.
	Progress func(text string)
}

// Check reports whether the options name anything that does not exist.
func (o *Options) Check() error {
	var programs []string
	for _, class := range classes {
		programs = append(programs, string(class))
	}
	for _, e := range allEntries {
		programs = append(programs, e.name)
	}
	programs = append(programs, heldOut)
	if o.Cold && len(selected(o.Contenders, hpartOn[:])) < len(hpartOn) {
		return errors.New("cold starts need the contenders hpart-cpu and hpart-gpu, to know the better device")
	}
	if slices.Contains(o.Contenders, StarPU) && o.StarPU == "" {
		return errors.New("the contender starpu needs the path of its harness")
	}
	return cmp.Or(timing.CheckNames("program or class", o.Programs, programs), timing.CheckNames("size", o.Sizes, sizes),
		timing.CheckNames("kind of memory", o.Memories, memories), timing.CheckNames("contender", o.Contenders, contenders))
}

// selected returns what was chosen, in the order of all.
func selected[T comparable](chosen, all []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return len(chosen) > 0 && !slices.Contains(chosen, v) })
}

func (o *Options) entries() []entry {
	wantsHeldOut := slices.Contains(o.Programs, heldOut)
	names := slices.DeleteFunc(slices.Clone(o.Programs), func(name string) bool { return name == heldOut })
	return slices.DeleteFunc(slices.Clone(allEntries), func(e entry) bool {
		byClass := e.isHeldOut() == wantsHeldOut && (len(names) == 0 || slices.Contains(names, string(e.class)))
		return !byClass && !slices.Contains(names, e.name)
	})
}
