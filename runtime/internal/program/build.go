package program

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/buildoption"
	"github.com/hpart/hpart/runtime/internal/device"
)

// A build is a program on one device's driver. It happens at most once, on first need.
type build struct {
	// main is the program or a variant, and has the native code.
	main *artifact.Program
	// others may take main's place in native code.
	others []*artifact.Program
	// compiled is main or, for the reason in branched, one of its branches.
	compiled *artifact.Program
	branched string
	// unfit says why the device cannot take the program at all.
	unfit string
	// isVariant says that a variant names the device, and forDriver that it gives options or a binary.
	isVariant, forDriver bool

	run   func() (*device.Program, error)
	built atomic.Pointer[device.Program]
}

// longestBuild is the longest that a driver has taken in this process, in nanoseconds.
var longestBuild atomic.Int64

// expectedBuild returns what a driver's build is expected to take.
func expectedBuild() time.Duration {
	const untilOneIsTimed = time.Second
	return cmp.Or(time.Duration(longestBuild.Load()), untilOneIsTimed)
}

func newBuild(d *device.Device, compiled *artifact.Program, v *Variant) *build {
	b := &build{isVariant: v != nil}
	v = cmp.Or(v, &Variant{})
	b.main = cmp.Or(v.Compiled, compiled)
	b.compiled = b.main
	b.forDriver = v.isForDriver()
	if d.IsNative() {
		b.unfit = "it runs native code, and no OpenCL driver"
		return b
	}
	b.branched, _ = fitProgram(d.Info, b.main)
	b.compiled = branchFor(d.Info, b.main)
	var guards string
	b.unfit, guards = fitProgram(d.Info, b.compiled)
	source := device.Source{Text: guards + b.compiled.Source, Options: buildOptions(d, b.compiled, v), Binary: slices.Clone(v.Binary)}
	b.run = sync.OnceValues(func() (*device.Program, error) {
		start := time.Now()
		var copyKernels sync.WaitGroup
		copyKernels.Go(d.BuildCopyKernels)
		built, err := d.Build(source)
		copyKernels.Wait()
		longestBuild.Store(max(longestBuild.Load(), int64(time.Since(start))))
		b.built.Store(built)
		return built, err
	})
	return b
}

func buildOptions(d *device.Device, p *artifact.Program, v *Variant) string {
	// Warnings would be about the rewritten source, and some drivers print them.
	options := slices.Concat([]string{"-w"}, p.Options, p.VendorOptions[d.Info.OptionVendor], v.Options)
	return strings.Join(buildoption.WithLanguage(options, p.Language), " ")
}

// unfitFor says why a build cannot run the named kernel, or "". A branch may lack it.
func (b *build) unfitFor(kernel string) string {
	if b.unfit == "" && b.compiled.Kernel(kernel) == nil {
		return fmt.Sprint(b.branched, ", and the source has no such kernel with the same parameters for other devices")
	}
	return b.unfit
}
