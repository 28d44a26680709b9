package artifact

import "github.com/hpart/hpart/internal/sym"

// Wait is the kind of a Step that is a barrier. No Access has it.
const Wait AccessKind = "wait"

// A Step is an access to memory that work-items share, or a barrier. From a kernel's
// steps, region.Race proves that a launch does not rely on work-items running in step.
type Step struct {
	Kind AccessKind `json:"kind"`
	// Memory is the number of a parameter or, counting on from those, of one of Kernel.Locals.
	Memory int `json:"memory,omitempty"`
	Pos    Pos `json:"pos"`

	sym.Formulas `json:"-"`

	// Ordered says that the access is volatile, or that the kernel has a memory fence.
	Ordered bool `json:"ordered,omitempty"`
	// Commutes, unless it is empty, is the same for steps whose order makes no
	// difference, such as writes of one constant.
	Commutes string `json:"commutes,omitempty"`
}
