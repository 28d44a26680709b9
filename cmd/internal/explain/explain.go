// Package explain tells a person what the compiler found in a program: whether
// each kernel can be split, which regions of its buffers a work-item touches,
// what it costs, and what to change.
package explain

import (
	"github.com/hpart/hpart/compiler"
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
	Reason   string           `json:"reason"`
	Blockers []artifact.Note  `json:"blockers,omitempty"`
	Buffers  []Buffer         `json:"buffers"`
	Counts   []compiler.Count `json:"counts"`
	Native   Native           `json:"native"`
	// Features are what the model sees of a launch, if one was given.
	Features map[string]float64 `json:"features,omitempty"`
	// Predictions are for a launch on the Devices named, if the machine has any.
	Devices     []string     `json:"devices,omitempty"`
	Predictions []Prediction `json:"predictions,omitempty"`
	// Doubts names the devices whose rates are guessed.
	Doubts []string `json:"doubts,omitempty"`
}

// A Buffer is the account of a buffer or image argument.
type Buffer struct {
	compiler.BufferUse
	// Bytes is what a launch touches, if one was given.
	Bytes *Bytes `json:"bytes,omitempty"`
}

// Bytes counts the bytes of a buffer that a whole launch touches.
type Bytes struct {
	Size      int64 `json:"size"`
	Read      int64 `json:"may_read"`
	Write     int64 `json:"may_write"`
	MustWrite int64 `json:"must_write"`
}

// Explain gives the account of a kernel. The launch may be nil.
func Explain(k *artifact.Kernel, launch *region.Launch) (Kernel, error) {
	static := compiler.ExplainLaunch(k, launch)
	account := Kernel{Name: k.Name, Pos: k.Pos, Blockers: static.Blockers, Buffers: []Buffer{}, Counts: static.Counts}
	account.Native = nativeAccount(k.Native)
	var footprints []region.Footprint
	if launch != nil {
		e := region.New(k, launch)
		if err := e.Check(); err != nil {
			return Kernel{}, err
		}
		footprints = e.Footprints(launch.Whole())
		vector := features.Extract(k, launch, e, nil)
		account.Features = vector.Map()
	}
	for i, param := range k.Params {
		if !param.IsBuffer() && param.Kind != artifact.Image {
			continue
		}
		buffer := Buffer{BufferUse: static.Buffers[len(account.Buffers)]}
		if launch != nil {
			buffer.Bytes = bytesOf(footprints[i], launch.Args[i].Size)
		}
		account.Buffers = append(account.Buffers, buffer)
	}
	if account.Splittable = len(account.Blockers) == 0; !account.Splittable {
		account.Reason = account.Blockers[0].String()
	}
	return account, nil
}

func bytesOf(f region.Footprint, size int64) *Bytes {
	for _, a := range f.Atomics {
		f.Read, f.Write = f.Read.Union(a.Bytes), f.Write.Union(a.Bytes)
	}
	return &Bytes{size, f.Read.Bytes(), f.Write.Bytes(), f.MustWrite.Bytes()}
}
