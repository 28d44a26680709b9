package sweep

import (
	"fmt"
	"sync"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/workload"
)

// A Binder turns rows back into what features are computed from. It compiles each
// kernel once. The zero value is ready; it is not safe for concurrent use.
type Binder struct {
	kernels map[string]*artifact.Kernel
}

// Bind returns the row's kernel, as today's compiler sees it, and its launch,
// without the contents of buffers.
func (b *Binder) Bind(r *sweepfile.Row) (*artifact.Kernel, *region.Launch, error) {
	key := codeKey(r)
	kernel := b.kernels[key]
	if kernel == nil {
		var err error
		kernel, err = compileRow(r)
		if err != nil {
			return nil, nil, fmt.Errorf("compiling the recorded source of %s: %w", r.Program, err)
		}
		if b.kernels == nil {
			b.kernels = map[string]*artifact.Kernel{}
		}
		b.kernels[key] = kernel
	}
	if len(r.Args) != len(kernel.Params) {
		return nil, nil, fmt.Errorf("%s at size %d: the row has %d arguments, and its kernel takes %d",
			r.Program, r.Size, len(r.Args), len(kernel.Params))
	}
	for i, p := range kernel.Params {
		if p.Kind == artifact.Value && int64(len(r.Args[i].Data)) != p.Type.Size {
			return nil, nil, fmt.Errorf("%s at size %d: the argument %s has %d bytes, and its kernel takes %d",
				r.Program, r.Size, p.Name, len(r.Args[i].Data), p.Type.Size)
		}
	}
	return kernel, launchOf(r), nil
}

// Contents returns what the row's buffers held, as far as its workload says.
func Contents(r *sweepfile.Row, kernel *artifact.Kernel) features.Contents {
	launch := sync.OnceValue(func() *workload.Launch {
		w, err := workload.Parse(r.Program, []byte(r.Workload))
		if err != nil {
			return nil
		}
		launch, _ := w.At(kernel, r.Size)
		return launch
	})
	return func(param int, offset, size int64) []byte {
		if l := launch(); l != nil && offset+size <= l.Args[param].Bytes {
			return l.Args[param].Part(offset, size)
		}
		return nil
	}
}

func compileRow(r *sweepfile.Row) (*artifact.Kernel, error) {
	if r.Source != "" {
		code := codeOf(r)
		_, kernel, err := code.Compile(r.Program)
		return kernel, err
	}
	program, err := artifact.Decode([]byte(r.Artifact))
	if err != nil {
		return nil, err
	}
	if kernel := program.Kernel(r.Kernel); kernel != nil {
		return kernel, nil
	}
	return nil, fmt.Errorf("it has no kernel %q", r.Kernel)
}

func codeOf(r *sweepfile.Row) workload.Code {
	return workload.Code{Kernel: r.Kernel, Options: r.Options, Source: r.Source, Headers: r.Headers}
}

// codeKey is equal for rows that compile alike.
func codeKey(r *sweepfile.Row) string {
	return fmt.Sprintf("%q %q %q %q %q", r.Program, r.Kernel, r.Options, r.Source+r.Artifact, r.Headers)
}

func launchOf(r *sweepfile.Row) *region.Launch {
	launch := &region.Launch{Dims: len(r.Global), Global: [3]int64{1, 1, 1}, Local: [3]int64{1, 1, 1}}
	copy(launch.Global[:], r.Global)
	copy(launch.Local[:], r.Local)
	for _, a := range r.Args {
		launch.Args = append(launch.Args, region.Arg{Data: a.Data, Size: a.Bytes, Image: a.Image})
	}
	return launch
}

// describe records a launch's range and arguments.
func describe(r *sweepfile.Row, launch *workload.Launch) {
	r.Global = launch.Global
	r.Local = launch.Local
	r.Args = nil
	for _, a := range launch.Args {
		r.Args = append(r.Args, sweepfile.Arg{Name: a.Param.Name, Value: a.Text, Data: a.Data, Bytes: a.Bytes, Image: a.Extent()})
	}
}

// An effort is how much a launch does. A device's time grows with one or the other.
type effort struct {
	Operations, Bytes float64
}

func effortOf(kernel *artifact.Kernel, launch *workload.Launch) effort {
	var row sweepfile.Row
	describe(&row, launch)
	profile := region.New(kernel, launchOf(&row)).Profile()
	operations := 1 + profile.Accesses
	for _, count := range profile.Counts {
		operations += count
	}
	for _, items := range launch.Global {
		operations *= float64(items)
	}
	return effort{operations, float64(launch.Bytes() + 1)}
}

// over returns the most by which a time should grow from effort before to e.
func (e effort) over(before effort) float64 {
	return max(e.Operations/before.Operations, e.Bytes/before.Bytes)
}
