package device

import (
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/address"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// FillBytes gives each byte the pattern's value at its address, modulo the pattern's length.
func FillBytes(memory, pattern []byte) {
	const cached = 16 << 10 // a multiple of every pattern's length
	first := int(address.Of(memory) % uintptr(len(pattern)))
	done := copy(memory, pattern[first:])
	done += copy(memory[done:], pattern[:first])
	for done < len(memory) {
		done += copy(memory[done:], memory[:min(done, cached)])
	}
}

func (nativeBackend) Fill(_ *opencl.Chain, m *Memory, span region.Span, pattern []byte) error {
	FillBytes(m.Bytes[span.Start:span.End], pattern)
	return nil
}

// Fill takes the span's ragged ends in smaller patterns, since OpenCL wants an offset and
// a size that are multiples of the pattern's length.
func (driverBackend) Fill(chain *opencl.Chain, m *Memory, span region.Span, pattern []byte) error {
	whole := int64(len(pattern))
	for span.Len() > 0 {
		unit := whole
		for span.Start%unit != 0 || unit > span.Len() {
			unit /= 2
		}
		size := unit
		if unit == whole {
			size = span.Len() - span.Len()%whole
		}
		err := chain.FillPattern(m.Mem, span.Start, size, pattern[span.Start%whole:][:unit])
		if err != nil {
			return err
		}
		span.Start += size
	}
	return nil
}
