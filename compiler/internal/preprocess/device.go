package preprocess

// Macros that differ between devices. Run preprocesses for one Device, and records
// each feature on whose presence the text rests. The absence of one is not
// recorded: a device that has it can run the same text, which is the portable one.

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/diag"
	"github.com/hpart/hpart/compiler/internal/token"
)

// A Device says how the device to preprocess for differs from the usual one, which
// has OpenCL 3.0 and the usualFeatures.
type Device struct {
	Has, Lacks []string // macros
	Version    int64    // of OpenCL, as in __OPENCL_VERSION__; 0 means 300
}

const (
	versionMacro  = "__OPENCL_VERSION__"
	embeddedMacro = "__EMBEDDED_PROFILE__" // the one macro that announces a lack
	doubleMacro   = "cl_khr_fp64"
	imageMacro    = "__IMAGE_SUPPORT__"

	usualVersion = 300
	anyVersion   = 990
)

// versions are the values of versionMacro for which conditions are tried.
var versions = []int64{100, 110, 120, 200, 210, 220, usualVersion}

// usualFeatures are what common CPUs and GPUs have, but not all.
var usualFeatures = []string{doubleMacro, imageMacro, "cl_khr_3d_image_writes", "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"}

// Failing returns the device that differs from d only in that it fails an assumption.
func (d Device) Failing(a artifact.Assumption) Device {
	switch {
	case a.Macro == versionMacro:
		d.Version = versions[slices.Index(versions, a.Min)-1]
	case a.Defined:
		d.Lacks = slices.Sorted(slices.Values(append(slices.Clip(d.Lacks), a.Macro)))
	default:
		d = d.With(a.Macro)
	}
	return d
}

// With returns d with one more macro.
func (d Device) With(macro string) Device {
	d.Has = append(slices.Clip(d.Has), macro)
	return d
}

// features returns the macros that d has, and other devices may not.
func (d Device) features() []string {
	return slices.DeleteFunc(slices.Concat(usualFeatures, d.Has), func(name string) bool { return slices.Contains(d.Lacks, name) })
}

func (p *preprocessor) predefineDevice() {
	// From OpenCL C 3.0 on, some features have a second macro.
	seconds := map[string]string{doubleMacro: "__opencl_c_fp64=1", imageMacro: "__opencl_c_images=1"}
	for _, name := range p.cfg.Device.features() {
		if name == embeddedMacro {
			p.predefineAll(objectLike, name+"=1")
			continue
		}
		macros := p.predefineAll(assumed, name+"=1")
		if p.cfg.Version >= 300 {
			macros = append(macros, p.predefineAll(assumed, seconds[name])...)
		}
		if name == doubleMacro {
			macros = append(macros, p.predefineAll(constant, doubleConstants)...)
		}
		for _, m := range macros {
			m.needs = name
		}
	}
	p.predefineAll(assumed, versionMacro+"="+itoa(p.cfg.Device.Version))
}

var (
	// featurePrefixes start the macros by which devices announce extensions and options.
	featurePrefixes = strings.Fields(`cl_khr_ cl_ext_ cl_amd_ cl_nv_ cl_intel_ cl_arm_ cl_img_ cl_qcom_ cl_APPLE_ cl_altera_
		cl_pocl_ cl_clang_ cles_khr_ __opencl_c_ FP_FAST_FMA`)
	// reservedPrefixes start names that a device may define, besides those that C reserves.
	reservedPrefixes = strings.Fields(`CL_VERSION_ CLK_ POCL_`)
	// undefinedEverywhere are reserved names whose absence holds on every device.
	undefinedEverywhere = strings.Fields(`__cplusplus __OPENCL_CPP_VERSION__ __OBJC__ __ASSEMBLER__ __CUDACC__ __CUDACC_RTC__ __CUDA_ARCH__
		__HIPCC__ __HIP__ __HIP_DEVICE_COMPILE__ __METAL_VERSION__ __FAST_RELAXED_MATH__ __BIG_ENDIAN__ __ILP32__ _ILP32 __CHAR_UNSIGNED__`)
	// targetNames are macros of vendors and targets, which a program might take for its own names.
	targetNames = strings.Fields(`__EMBEDDED_PROFILE__ __ROUNDING_MODE__ __NV_CL_C_VERSION __NVPTX__ __PTX__ __AMD__ __AMDGCN__ __AMDGPU__
		__R600__ __GPU__ __CPU__ __SPIR__ __SPIRV__ __x86_64__ __i386__ __aarch64__ __arm__ POCL_DEVICE_ADDRESS_BITS`)
)

func hasAnyPrefix(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func isFeature(name string) bool {
	return len(name) > len("cl_nv_") && strings.IndexByte("c_F", name[0]) >= 0 && hasAnyPrefix(name, featurePrefixes)
}

func isReserved(name string) bool {
	if len(name) > 1 && name[0] == '_' && (name[1] == '_' || 'A' <= name[1] && name[1] <= 'Z') {
		return !slices.Contains(undefinedEverywhere, name)
	}
	return hasAnyPrefix(name, reservedPrefixes)
}

// DeviceMayDefine reports whether some device is known to predefine a macro of
// this name, although Run leaves the name in the text.
func DeviceMayDefine(name string) bool {
	isHalfConstant := strings.HasPrefix(name, "HALF_") || strings.HasPrefix(name, "M_") && strings.HasSuffix(name, "_H")
	isTarget := isReserved(name) && (slices.Contains(targetNames, name) || strings.HasPrefix(name, "__gfx"))
	return isHalfConstant || isTarget || isFeature(name)
}

// isDefined reports whether a name is a macro, and which device macro, if any,
// that answer depends on.
func (p *preprocessor) isDefined(id symbolID) (defined bool, dependsOn string) {
	s := &p.symbols.all[id]
	switch {
	case s.macro != nil:
		return true, s.macro.needs
	case s.claimed, !isFeature(s.text) && !isReserved(s.text), p.cfg.Version < 300 && strings.HasPrefix(s.text, "__opencl_c_"):
		return false, ""
	}
	return false, s.text
}

// A test is a condition that was decided by the absence of a macro.
type test struct {
	name string
	pos  token.Pos
}

// assume notes that the text depends on whether a device defines name.
func (p *preprocessor) assume(name string, pos token.Pos) {
	switch {
	case name == embeddedMacro:
		p.record(artifact.Assumption{Macro: name}, pos)
	case slices.Contains(p.cfg.Device.Lacks, name):
	case slices.Contains(usualFeatures, name), slices.Contains(p.cfg.Device.Has, name):
		p.record(artifact.Assumption{Macro: name, Defined: true}, pos)
	case !p.wasAbsent[name]:
		p.spend(pos, costDiagnostic)
		p.wasAbsent[name] = true
		p.absent = append(p.absent, test{name, pos})
	}
}

// assumeVersion notes that the text is for devices of some version or later. Every
// device has at least the version of the language.
func (p *preprocessor) assumeVersion(least int64, pos token.Pos) {
	if least > int64(p.cfg.Version) {
		p.record(artifact.Assumption{Macro: versionMacro, Defined: true, Min: least, Max: anyVersion}, pos)
	}
}

func (p *preprocessor) record(a artifact.Assumption, pos token.Pos) {
	if p.assumed[a] {
		return
	}
	p.assumed[a] = true
	p.spend(pos, costDiagnostic)
	at := p.files.Locate(pos)
	a.Pos = artifact.Pos{File: filepath.Base(at.File), Line: at.Line}
	p.assumptions = append(p.assumptions, a)
}

// reportAbsent returns the features whose absence decided a condition, and warns of
// the other reserved names. One that the source goes on to define is its own, as
// the guard of a header is.
func (p *preprocessor) reportAbsent() (features []string) {
	for _, t := range p.absent {
		switch {
		case p.symbols.all[p.symbols.intern(t.name)].claimed:
		case isFeature(t.name):
			features = append(features, t.name)
		default:
			d := p.log.At(diag.Warning, t.pos, "'%s' is taken to be undefined on every device, though a device's compiler may define it", t.name)
			d.Remedy = "say which branch is meant with -D" + t.name + " or -U" + t.name
			p.log.Add(d)
		}
	}
	return features
}
