package program

import (
	"fmt"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// fitProgram says why the code analysed is not the code that a device would run,
// or "". Assumptions that only its compiler can answer come back as guards, which
// fail the build there.
func fitProgram(d *opencl.DeviceInfo, p *artifact.Program) (unfit, guards string) {
	switch {
	case !d.LittleEndian:
		return "it is big-endian", ""
	case d.AddressBits != 64:
		return fmt.Sprintf("its addresses have %d bits, and the analysis is for 64", d.AddressBits), ""
	case d.Language < p.Language:
		return fmt.Sprintf("it has OpenCL C %s, and the program needs %s", versionText(d.Language), versionText(p.Language)), ""
	}
	for _, a := range p.Assumptions {
		want, test := "is defined", "defined("+a.Macro+")"
		if !a.Defined {
			want, test = "is not defined", "!"+test
		} else if a.Max != 0 {
			want, test = fmt.Sprintf("is from %d to %d", a.Min, a.Max), fmt.Sprintf("%s && %s >= %d && %[2]s <= %[4]d", test, a.Macro, a.Min, a.Max)
		}
		value, known := deviceMacro(d, a.Macro)
		if !known {
			guards += fmt.Sprintf("#if !(%s)\n#error the program was compiled for devices on which %s %s\n#endif\n", test, a.Macro, want)
		} else if a.Defined != (value != 0) || a.Defined && a.Max != 0 && (value < a.Min || value > a.Max) {
			return fmt.Sprintf("%s assumes that %s %s", a.Pos, a.Macro, want), ""
		}
	}
	if guards != "" {
		guards += "#line 1\n"
	}
	return "", guards
}

func versionText(v int) string { return fmt.Sprintf("%d.%d", v/100, v/10%10) }

// deviceMacro returns a macro's value on a device, or 0 if it is not defined.
func deviceMacro(d *opencl.DeviceInfo, name string) (value int64, known bool) {
	defined := false
	switch {
	case name == "__OPENCL_VERSION__":
		return int64(d.Version), true
	case name == "__ENDIAN_LITTLE__":
		defined = d.LittleEndian
	case name == "__IMAGE_SUPPORT__":
		defined = d.Images
	case name == "__EMBEDDED_PROFILE__":
		defined = d.Embedded
	case strings.HasPrefix(name, "cl_"), strings.HasPrefix(name, "cles_"), strings.HasPrefix(name, "__opencl_c_") && d.Version >= 300:
		defined = d.Has(name)
	default:
		return 0, false
	}
	if defined {
		return 1, true
	}
	return 0, true
}

// branchFor returns the first of p and its branches that a device can run, or else p.
func branchFor(d *opencl.DeviceInfo, p *artifact.Program) *artifact.Program {
	for _, branch := range append([]*artifact.Program{p}, p.Branches...) {
		if unfit, _ := fitProgram(d, branch); unfit == "" {
			return branch
		}
	}
	return p
}
