// Package explain tells a person what the compiler found in a program: whether
// each kernel can be split, which regions of its buffers a work-item touches,
// what it costs, and what to change.
package explain

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/features"
)

// A Report is the JSON of hpart explain.
type Report struct {
	Kernels     []Kernel              `json:"kernels"`
	Assumptions []artifact.Assumption `json:"assumptions,omitempty"`
	Branches    []Branch              `json:"branches,omitempty"`
}

// A Branch is the source as compiled for devices that cannot take the program itself.
type Branch struct {
	Kernels     []string              `json:"kernels"`
	Language    int                   `json:"language"`
	Assumptions []artifact.Assumption `json:"assumptions,omitempty"`
}

// Branches describes those of a program.
func Branches(p *artifact.Program) (list []Branch) {
	for _, branch := range p.Branches {
		b := Branch{Language: branch.Language, Assumptions: branch.Assumptions}
		for _, k := range branch.Kernels {
			b.Kernels = append(b.Kernels, k.Name)
		}
		list = append(list, b)
	}
	return list
}

// A Kernel is the account of one kernel.
type Kernel struct {
	Name       string       `json:"name"`
	Pos        artifact.Pos `json:"pos"`
	Splittable bool         `json:"splittable"`
	// Reason is the first of Blockers, or empty.
	Reason   string          `json:"reason"`
	Blockers []artifact.Note `json:"blockers,omitempty"`
	Buffers  []Buffer        `json:"buffers"`
	Counts   []Count         `json:"counts"`
	Native   Native          `json:"native"`
	// Features are what the model sees of a launch, if one was given.
	Features map[string]float64 `json:"features,omitempty"`
	// Predictions are for a launch on the Devices named, if the machine has any.
	Devices     []string     `json:"devices,omitempty"`
	Predictions []Prediction `json:"predictions,omitempty"`
	// Doubts names the devices whose rates are guessed.
	Doubts []string `json:"doubts,omitempty"`
}

// Explain gives the account of a kernel. The launch may be nil. Where it has the
// contents of buffers that the kernel does not write, these bound regions.
func Explain(k *artifact.Kernel, launch *region.Launch) (Kernel, error) {
	account := Kernel{Name: k.Name, Pos: k.Pos, Blockers: slices.Clone(k.Blockers), Native: nativeAccount(k.Native)}
	if launch != nil {
		e := region.New(k, launch)
		if err := e.Check(); err != nil {
			return Kernel{}, err
		}
		vector := features.Extract(k, launch, e, nil)
		account.Features = vector.Map()
		launch = withGroups(k, launch)
		if k.SeesGroups && launch.Uneven() {
			account.Blockers = append(account.Blockers, artifact.Note{Pos: k.Pos, Message: "the global size is not a multiple of the local size"})
		}
	}
	race := findRace(k, launch)
	p := newPrinter(k, launch)
	account.Buffers = expectedBuffers(k, p)
	if launch != nil {
		if err := account.plan(k, launch, len(account.Blockers) > 0 || race != nil); err != nil {
			return Kernel{}, err
		}
	}
	for _, b := range account.Buffers {
		if b.blocker != nil {
			account.Blockers = append(account.Blockers, *b.blocker)
		}
	}
	if race != nil {
		account.Blockers = append(account.Blockers, *race)
	}
	account.Counts = p.operationCounts()
	account.Splittable = len(account.Blockers) == 0
	if !account.Splittable {
		account.Reason = account.Blockers[0].String()
	}
	return account, nil
}
