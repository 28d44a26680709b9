// Package features turns a launch of a kernel into the numbers that the model
// sees: one named, versioned list.
//
// The compiler counts a kernel's operations as formulas over its arguments and
// sizes. Extract evaluates them, and adds the launch's shape and the bytes that
// it would move. No feature depends on what a buffer holds, except that
// Localise may narrow one by a sample of a gather's indices.
package features

import "github.com/hpart/hpart/compiler/artifact"

// Version changes whenever a feature is added, removed or given a new meaning.
// A model records the version that it was trained on.
const Version = 3

// A Feature is a position in a Vector.
type Feature int

const operations = Feature(len(artifact.Counts{}))

// Count returns the feature that counts an operation, as a mean per work-item.
func Count(op artifact.Operation) Feature { return Feature(op) }

// The features that follow the counts of operations.
const (
	// Bytes of global memory that a work-item reads and writes, by the distance
	// between the addresses of neighbouring work-items.
	LoadUniform Feature = operations + iota
	LoadUnit
	LoadStrided
	LoadIrregular
	StoreUniform
	StoreUnit
	StoreStrided
	StoreIrregular

	Accesses // global loads and stores of a work-item
	InLoops  // share of the operations that are inside a loop
	Guessed  // share of the operations whose count depends on data

	WorkItems  // in the whole range
	Dimensions // of the range
	Width      // work-items in the first dimension
	GroupSize  // work-items in a group, or 1 if devices may choose
	GroupRows  // rows of work-items in a group, or 1 if devices may choose
	LocalBytes // local memory of a group
	Slabs      // most parts into which the range can be cut

	// Bytes that a device with its own memory receives (In) and returns (Out).
	// A device with share s of the range moves Whole + s*Split of them. In a launch of
	// a few kilobytes, all count as Split.
	InSplit
	InWhole
	OutSplit
	OutWhole
	PinnedIn  // share of the bytes received that lie in pinned memory
	PinnedOut // share of the bytes returned that lie in pinned memory

	MergeBytes   // written where the analysis cannot tell, so merged after a split
	IndexBytes   // read on the host to find the regions, as a sparse matrix's row starts are
	GappedBytes  // returned in rows or runs with gaps between them
	StreamBytes  // moved for buffers of which each byte is touched once, in order
	GatherBytes  // of buffers that are accessed where the data says
	CrossedBytes // of buffers across whose rows tiles run, as a transpose's do
	Footprint    // bytes of buffers that the whole range touches
	Transfers    // buffers received plus buffers returned

	// NativeRow is the most work-items that native code can put in one vector: those of a
	// row. It is 1 if they run one at a time, and 0 if the kernel has no native code.
	NativeRow
	NativeVectors // that run at once
	NativeMasked  // share of native code's work in arms that the data picks for each work-item
	NativeUneven  // share of it in loops that the data ends for each work-item
	NativeGuesses // its branches and loops that the data decides, for a vector of work-items

	// instructions is the first of the counts of native code.
	instructions
)

// numFeatures is the number of features.
const numFeatures = int(instructions) + len(artifact.Instructions{})

// Native returns the feature that counts an instruction of native code, as a mean per vector of work-items.
func Native(i artifact.Instruction) Feature { return instructions + Feature(i) }

var names = [instructions - operations]string{
	"load_uniform", "load_unit", "load_strided", "load_irregular",
	"store_uniform", "store_unit", "store_strided", "store_irregular",
	"accesses", "in_loops", "guessed",
	"work_items", "dimensions", "width", "group_size", "group_rows", "local_bytes", "slabs",
	"in_split", "in_whole", "out_split", "out_whole", "pinned_in", "pinned_out",
	"merge_bytes", "index_bytes", "gapped_bytes", "stream_bytes", "gather_bytes", "crossed_bytes", "footprint", "transfers",
	"native_row", "native_vectors", "native_masked", "native_uneven", "native_guesses",
}

// String returns the feature's name in reports.
func (f Feature) String() string {
	if f < operations {
		return artifact.Operation(f).String()
	}
	if f >= instructions {
		return "native_" + artifact.Instruction(f-instructions).String()
	}
	return names[f-operations]
}

// A Vector holds every feature of one launch, in natural units. All are finite
// and none is negative.
type Vector [numFeatures]float64

// Map returns the features by name.
func (v *Vector) Map() map[string]float64 {
	m := make(map[string]float64, numFeatures)
	for f, x := range v {
		m[Feature(f).String()] = x
	}
	return m
}

// Memory is the kind of host memory in which a buffer lies.
type Memory uint8

// The kinds of host memory.
const (
	Ordinary Memory = iota // pageable: it reaches a device through a staging copy
	Pinned                 // a device can read and write it directly
)
