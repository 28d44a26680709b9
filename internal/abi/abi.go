// Package abi is the contract between the C that the compiler writes for a kernel
// and the runtime that builds and calls it. The structs here have the layouts of
// those in compiler/internal/native/prelude/launch.h. Artifacts store that C, so
// the contract is part of their format.
//
// A shared object holds one kernel, and exports
//
//	uint64_t hpart_gang(void);
//	uint64_t hpart_scratch(const launch *);
//	void hpart_run(const launch *, const box *, void *scratch);
//
// hpart_gang is how many work-items run at once: a box should be a multiple of it
// along the kernel's Native.Dim. hpart_run runs a box on the calling thread, and many
// threads may call it at once. Each brings hpart_scratch bytes of its own, at a
// multiple of ScratchAlign and with any contents, for local and private memory.
package abi

import (
	"fmt"
	"math/bits"
)

// The names that a shared object exports.
const (
	GangSymbol    = "hpart_gang"
	ScratchSymbol = "hpart_scratch"
	RunSymbol     = "hpart_run"
)

// TallySymbols are exported too if the kernel reaches some buffers only by commutative atomics, and
// ignores their results. A tally is a thread's own copy of those buffers, in which it needs no lock.
//
//	uint64_t hpart_tally_size(const launch *);
//	void hpart_tally_clear(const launch *, void *tally);
//	void hpart_tally_run(const launch *, const box *, void *scratch, void *tally);
//	void hpart_tally_settle(const launch *, void *const *tallies, uint64_t count, uint64_t part, uint64_t parts);
//
// The size is 0 if the launch cannot have tallies. Otherwise a thread may clear that many bytes, at a
// multiple of ScratchAlign, and run any boxes on them. Settling every part, from any threads, then
// applies the tallies to the buffers atomically. hpart_run needs none of this.
var TallySymbols = [4]string{"hpart_tally_size", "hpart_tally_clear", "hpart_tally_run", "hpart_tally_settle"}

// MaxGroup is the most work-items in a work-group.
const MaxGroup = 4096

// ScratchAlign is the alignment of scratch memory.
const ScratchAlign = 128

// A Launch is the whole range and the arguments.
type Launch struct {
	Dims uint64
	// Beyond Dims, Offset holds zeros, and Global and Local hold ones.
	Offset, Global, Local [3]uint64
	// Args is the address of one Arg for each of the kernel's own parameters.
	Args uintptr
	// BadWrite and BadRead start at zero. An access outside its memory stores
	// its index in Native.Sites here, plus one.
	BadWrite, BadRead uint32
}

// A Box is the work-items from Lo up to Hi, counted without the global offset. If
// the kernel's Native.Grouped is set, it must be whole work-groups. The last along a
// dimension is smaller if the local size does not divide the global size.
type Box struct{ Lo, Hi [3]uint64 }

// An Arg is one argument. No address needs any alignment.
//
//	kind      Pointer                        Start, Size
//	value     the address of its bytes
//	buffer    the value that the kernel sees the memory that it may touch; zeros for null
//	local                                    Size is its length
//	image     the address of an Image
//	sampler   a Sampler's bits
type Arg struct {
	Pointer, Start uintptr
	Size           uint64
}

// An Image is packed pixels. Sizes that it lacks are 1, and an array's length is
// the dimension after its images' last.
type Image struct {
	// Pixels is where the first pixel is, or would be. Only the Size bytes from
	// Start are touched.
	Pixels, Start        uintptr
	Size                 uint64
	Width, Height, Depth int32
	// Order and Type are a cl_channel_order and a cl_channel_type.
	Order, Type uint32
	PixelSize   uint32
}

// Sampler returns the bits that OpenCL C gives a sampler, from a cl_addressing_mode
// and a cl_filter_mode.
func Sampler(normalized bool, addressing, filter uint32) uintptr {
	const addressNone, filterNearest = 0x1130, 0x1140
	bits := uintptr(addressing-addressNone)<<1 | 0x10<<(filter-filterNearest)
	if normalized {
		bits |= 1
	}
	return bits
}

// MaxProvedSize is the size from which a buffer cannot count as proved.
const MaxProvedSize = 1<<31 - 1<<20

// A Variant is what a build may take for granted. The zero Variant runs any launch.
type Variant struct {
	// Proved has bit i set if every access to parameter i falls inside its Arg's
	// memory, which is smaller than MaxProvedSize. Those accesses are not checked.
	Proved uint64
	// Local, unless it is zeros, is the local size, which divides the global size. Only a Grouped kernel gains by it.
	Local [3]int64
	// formats, unless it is empty, has that of every image, as designated initialisers of C.
	formats string
}

// KnowFormat adds the format of the image that is a parameter. A Variant must know those of all images or of none.
func (v *Variant) KnowFormat(param int, order, channelType, pixelSize uint32) {
	v.formats += fmt.Sprintf("[%d]={%#x,%#x,%d},", param, order, channelType, pixelSize)
}

// Rank is greater for a Variant that takes more for granted.
func (v Variant) Rank() int {
	return 128*min(len(v.formats), 1) + 2*bits.OnesCount64(v.Proved) + int(min(v.Local[0], 1))
}

// Serves reports whether a build of v can run a launch of which facts holds.
func (v Variant) Serves(facts Variant) bool {
	return v.Proved&^facts.Proved == 0 && (v.Local == [3]int64{} || v.Local == facts.Local) && (v.formats == "" || v.formats == facts.formats)
}

// Flags returns what gcc or clang needs to build a variant as a shared object, but
// for the files and the processor. The libraries must follow the source.
func (v Variant) Flags() (flags, libraries []string) {
	flags = []string{
		"-std=gnu11", "-O2", "-fPIC", "-shared", "-fvisibility=hidden",
		"-fno-strict-aliasing", "-fno-fast-math", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math",
		fmt.Sprintf("-DPROVED=%#xu", v.Proved),
	}
	for dim, size := range v.Local {
		flags = append(flags, fmt.Sprintf("-DLOCAL_%d=%d", dim, size))
	}
	if v.formats != "" {
		flags = append(flags, "-DFORMATS="+v.formats)
	}
	return flags, []string{"-lm"}
}
