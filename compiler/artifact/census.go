package artifact

import "encoding/json"

// An Instruction is a kind of work in native code.
type Instruction int

// The instructions. One on a vector of 64-bit values counts twice, and an access counts
// for each word of a work-item.
const (
	VectorSimple Instruction = iota // an integer or logical operation, a comparison or a choice
	VectorMultiply
	VectorFloat
	VectorDivide // of floats, and a root
	VectorIntDivide
	VectorLoad // of neighbouring elements
	VectorStore
	VectorStrided // a load or store of elements with gaps between them
	VectorSpill   // a value is stored or loaded across a barrier
	PixelRow      // an access to neighbouring pixels
	ScalarSimple  // these are done once for all the vectors that run at once
	ScalarDivide
	ScalarAccess
	Test   // a branch
	Resume // after a barrier
	Stall  // a cycle of waiting for a chain of dependent operations

	// These take one work-item after another.
	TableGather // from local, private or constant memory
	TinyGather  // from a table so small that AVX-512 permutes it
	BufferGather
	Scatter
	PixelFetch
	LaneDivide // of 64-bit integers
	LaneCall   // to the C library
	OwnAtomic  // on local memory, or a thread's own copy
	SharedAtomic

	numInstructions
)

var instructionNames = [numInstructions]string{
	"simple", "multiply", "float", "divide", "int_divide", "load", "store", "strided", "spill", "pixel_row",
	"scalar", "scalar_divide", "scalar_access", "test", "resume", "stall",
	"table_gather", "tiny_gather", "buffer_gather", "scatter", "pixel_fetch", "lane_divide", "lane_call", "own_atomic", "shared_atomic",
}

// String returns the instruction's name in artifacts and reports.
func (i Instruction) String() string { return instructionNames[i] }

// IsByLane reports whether its cost is for each work-item, and not for each vector of them.
func (i Instruction) IsByLane() bool { return i >= TableGather }

// Instructions has a number for each Instruction.
type Instructions [numInstructions]float64

// MarshalJSON writes the numbers by name, but for zeros.
func (counts Instructions) MarshalJSON() ([]byte, error) {
	named := map[string]float64{}
	for i, n := range counts {
		if n != 0 {
			named[instructionNames[i]] = n
		}
	}
	return json.Marshal(named)
}

// UnmarshalJSON ignores the names that it does not know.
func (counts *Instructions) UnmarshalJSON(data []byte) error {
	var named map[string]float64
	err := json.Unmarshal(data, &named)
	for i, name := range instructionNames {
		counts[i] = named[name]
	}
	return err
}

// A Part is a kernel's native code, or a loop or an arm of a branch in it.
type Part struct {
	// Counts is what one vector of work-items does in one pass through it, outside its Parts.
	Counts Instructions `json:"counts,omitzero"`
	Parts  []Part       `json:"parts,omitempty"`

	// Origin is that of its statement's Edges.
	Origin Origin `json:"origin,omitempty"`
	// Steps is how many iterations of that loop one pass makes. It is 0 for an arm.
	Steps int `json:"steps,omitempty"`
	// Else says that it is the second arm.
	Else bool `json:"else,omitempty"`
	// Lanes says which work-items take an arm, or go round a loop again.
	Lanes Lanes `json:"lanes,omitempty"`
}

// Lanes says how work-items that run at once may disagree.
type Lanes int

// The ways.
const (
	AllLanes       Lanes = iota // they do not
	LeadingLanes                // only where a stretch of them ends, as with i < n
	ScatteredLanes              // anywhere
)
