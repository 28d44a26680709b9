package explain

import (
	"fmt"

	"github.com/hpart/hpart/compiler/artifact"
)

// Native is the account of a kernel's native code.
type Native struct {
	// Form is "vector", "scalar" for a work-item at a time, or "none".
	Form string `json:"form"`
	// Reason names the line that prevents vectors, or native code.
	Reason string `json:"reason,omitempty"`
	// Dim is the dimension along which a vector's work-items lie, and Registers the most vectors that run at once.
	Dim       int             `json:"dim"`
	Registers int             `json:"registers"`
	Notes     []artifact.Note `json:"notes,omitempty"`
}

func nativeAccount(n *artifact.Native) Native {
	switch {
	case n.Refusal != nil:
		return Native{Form: "none", Reason: n.Refusal.String()}
	case n.Scalar != nil:
		return Native{Form: "scalar", Reason: n.Scalar.String()}
	}
	return Native{Form: "vector", Dim: n.Dim, Registers: n.Registers, Notes: n.Notes}
}

func (n Native) String() string {
	switch {
	case n.Form == "none":
		return "no native code: " + n.Reason
	case n.Form == "scalar":
		return "native code, a work-item at a time: " + n.Reason
	case n.Registers > 1:
		return fmt.Sprintf("native code, in vectors along dimension %d, up to %d at once", n.Dim, n.Registers)
	}
	return fmt.Sprintf("native code, in vectors along dimension %d", n.Dim)
}
