package verify

import (
	_ "embed"
	"slices"
	"strconv"

	"github.com/hpart/hpart/compiler"
	hpart "github.com/hpart/hpart/runtime"
)

//go:embed control.cl
var controlSource []byte

// passesControl reports whether a device gets right a launch whose results are known.
func (v *verifier) passesControl(d hpart.Device) (bool, error) {
	compiled, err := compiler.CompileSource("control.cl", controlSource, compiler.Options{})
	if err != nil {
		return false, err
	}
	ctx, err := v.open(hpart.Options{Devices: strconv.Itoa(d.Number), CPU: d.Backend, Discrete: true})
	if err != nil {
		return false, err
	}
	control := hpart.NewProgram(compiled.Program).Kernel("control")
	const pitch, rows = 256, 256
	for _, width := range []int{pitch, pitch / 2} {
		in, out := make([]uint32, pitch*rows), make([]uint32, pitch*rows)
		for i := range in {
			in[i] = uint32(i) * 2654435761
			out[i] = uint32(i)
		}
		want := slices.Clone(out)
		for i := range want {
			if i%pitch < width {
				want[i] = 3*want[i] + in[i]
			}
		}
		err := ctx.Run(control, hpart.Range2D(width, rows), hpart.Buffer(in), hpart.Buffer(out), hpart.Value(int32(pitch)))
		if err != nil || !slices.Equal(out, want) {
			return false, err
		}
	}
	return true, nil
}
