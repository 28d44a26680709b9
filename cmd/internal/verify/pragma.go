package verify

import (
	"fmt"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	hpart "github.com/hpart/hpart/runtime"
)

// A Pragma stands for all that the user declared of one buffer's reads, or writes.
type Pragma struct {
	Pos    artifact.Pos `json:"pos"`
	Verb   string       `json:"verb"` // "reads" or "writes"
	Buffer string       `json:"buffer"`
	// Certain says that the results differ even when no other pragma is believed.
	Certain bool `json:"certain"`

	param int
	kind  artifact.AccessKind
}

// String returns the accusation in the form of a diagnostic.
func (p Pragma) String() string {
	verdict := "may be wrong"
	if p.Certain {
		verdict = "is wrong"
	}
	return fmt.Sprintf("%s: error: '#pragma hpart %s %s[...]' %s: the kernel %[2]s %[3]s outside the region that it declares",
		p.Pos, p.Verb, p.Buffer, verdict)
}

func (p Pragma) covers(a artifact.Access) bool { return a.Param == p.param && a.Kind == p.kind }

func pragmas(k *artifact.Kernel) []Pragma {
	var list []Pragma
	for _, a := range k.Accesses {
		param := k.Params[a.Param]
		listed := slices.ContainsFunc(list, func(p Pragma) bool { return p.covers(a) })
		if param.Declared && a.Times == 0 && !listed {
			list = append(list, Pragma{Pos: a.Pos, Verb: string(a.Kind) + "s", Buffer: param.Name, param: a.Param, kind: a.Kind})
		}
	}
	return list
}

// blame finds the pragmas that make a setting's results differ, by running it
// with all of them ignored, and then with all but one.
func (v *verifier) blame(p *artifact.Program, s setting) ([]Pragma, error) {
	suspects := pragmas(v.inputs.Kernel)
	differs := func(ignored []Pragma) (bool, error) {
		trial, err := v.try(s, hpart.NewProgram(ignorePragmas(p, v.inputs.Kernel, ignored)))
		return trial.Difference != nil, err
	}
	if len(suspects) == 0 {
		return nil, nil
	}
	if anyway, err := differs(suspects); anyway || err != nil {
		return nil, err
	}
	var guilty []Pragma
	for i, suspect := range suspects {
		alone, err := differs(slices.Delete(slices.Clone(suspects), i, i+1))
		if err != nil {
			return nil, err
		}
		suspect.Certain = alone || len(suspects) == 1
		if suspect.Certain {
			guilty = append(guilty, suspect)
		}
	}
	if len(guilty) == 0 {
		return suspects, nil // without the others, none of them lets the launch split
	}
	return guilty, nil
}

// ignorePragmas returns a program in which the accesses that the ignored pragmas bound
// may go anywhere. Devices hold the whole of each buffer that has a pragma, so
// that an access outside a wrong region meets poison, and does not crash.
func ignorePragmas(p *artifact.Program, k *artifact.Kernel, ignored []Pragma) *artifact.Program {
	kernel := k.Widen(func(a artifact.Access) bool {
		return slices.ContainsFunc(ignored, func(p Pragma) bool { return p.covers(a) })
	})
	for i := range kernel.Params {
		kernel.Params[i].Whole = kernel.Params[i].Whole || kernel.Params[i].Declared
	}

	program := *p
	program.Kernels = slices.Clone(p.Kernels)
	program.Kernels[slices.Index(p.Kernels, k)] = kernel
	return &program
}
