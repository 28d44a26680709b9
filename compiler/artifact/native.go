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
	// Census counts what the code does. It only serves predictions.
	Census Part `json:"census,omitzero"`
	// Objects has the C built ahead as a shared object that runs any launch, by the
	// name of its target, such as x86-64-v3.
	Objects map[string][]byte `json:"objects,omitempty"`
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
