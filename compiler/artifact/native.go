package artifact

import "strings"

// Native is a kernel as C for the CPU. It has no hidden arguments.
type Native struct {
	// Refusal, if set, says why there is no C.
	Refusal *Note `json:"refusal,omitempty"`
	// Source follows the Headers, which are keys of Program.Headers.
	Source  string   `json:"source,omitempty"`
	Headers []string `json:"headers,omitempty"`
	// Scalar, if set, says why work-items run one at a time.
	Scalar *Note `json:"scalar,omitempty"`
	// Dim is the dimension along which neighbouring work-items share a vector.
	Dim int `json:"dim,omitempty"`
	// Registers is how many vectors of work-items run at once.
	Registers int `json:"registers,omitempty"`
	// Grouped says that the code runs whole work-groups of the launch's local size.
	Grouped bool `json:"grouped,omitempty"`
	// Sites lists the accesses that can be checked.
	Sites []Site `json:"sites,omitempty"`
	// Notes lists what is slow in vectors, such as gathers and loops under masks.
	Notes []Note `json:"notes,omitempty"`
	// Mix is zero if work-items run one at a time.
	Mix Mix `json:"mix,omitzero"`
	// Objects has the C built ahead as a shared object that runs any launch, by the
	// name of its target, such as x86-64-v3.
	Objects map[string][]byte `json:"objects,omitempty"`
}

// A Mix estimates how a kernel's work is done in vectors. It only serves predictions.
type Mix struct {
	// Gathered is the share of the accesses to local and private memory and to constant
	// tables that go one work-item at a time.
	Gathered float64 `json:"gathered,omitempty"`
	// VaryingIntegers is the share of the integer operations that every work-item needs for
	// itself. The others are done once for many.
	VaryingIntegers float64 `json:"varying_integers,omitempty"`
	// SharedFloats is the share of the floating-point operations that are done once for many.
	SharedFloats float64 `json:"shared_floats,omitempty"`
	// Masked is the share of all operations that run under a mask, and UnevenLoops of those in
	// loops that work-items leave at different times.
	Masked      float64 `json:"masked,omitempty"`
	UnevenLoops float64 `json:"uneven_loops,omitempty"`
	// Stalls is the share of the busiest loop's time that goes on a chain of dependent operations.
	Stalls float64 `json:"stalls,omitempty"`
	// These are shares of the accesses to buffers: those that go one work-item at a time, those
	// with gaps between neighbours, and those that leap through memory from one trip of a loop to the next.
	ByLane  float64 `json:"by_lane,omitempty"`
	Strided float64 `json:"strided,omitempty"`
	Leaping float64 `json:"leaping,omitempty"`
}

// A Site is an access to memory in native code.
type Site struct {
	// Memory names the parameter or the array, or several joined by " or ".
	Memory string `json:"memory"`
	Pos    Pos    `json:"pos"`
}

// NativeSource returns the whole C file of a kernel, or "" if it has none.
func (p *Program) NativeSource(k *Kernel) string {
	if k.Native == nil || k.Native.Refusal != nil {
		return ""
	}
	var text strings.Builder
	for _, name := range k.Native.Headers {
		text.WriteString(p.Headers[name])
	}
	text.WriteString(k.Native.Source)
	return text.String()
}
