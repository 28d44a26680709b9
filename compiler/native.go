package compiler

import "github.com/hpart/hpart/compiler/internal/native"

// generateNative gives each kernel its C for the CPU.
func (c *compilation) generateNative() {
	out := native.Generate(c.checked, c.unit.Tokens, c.files, c.dump)
	c.program.Headers = out.Headers
	for i, k := range c.program.Kernels {
		k.Native = out.Kernels[i]
	}
}
