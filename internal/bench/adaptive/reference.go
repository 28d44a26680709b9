package adaptive

import (
	"math/big"
	"math/bits"
)

// What the kernels compute, on the host.

func input(i int) uint32 { return uint32(i) * 2654435761 }

// counts reports whether the kernel's result is a few sums, which no next step could read.
func (c Case) counts() bool { return c.Kernel == "tally" || c.Kernel == "digits" }

// want returns the i-th word that the kernel makes of an x of inputs and a y of zeros.
func (c Case) want(i int) uint32 {
	v, last := input(i), c.Items-1
	at := func(j int) uint32 { return input(min(max(j, 0), last)) }
	switch c.Kernel {
	case "scale":
		return 3*v + 1
	case "stencil":
		return at(i-1024) + at(i-1) + at(i+1) + at(i+1024)
	case "stir":
		return stirred(v, 16)
	case "churn":
		return stirred(v, 64)
	case "gather":
		return input(i * 40503 & last)
	case "tally":
		return c.histogram(i, 16, func(v uint32) uint32 { return v >> 28 })
	case "mirror":
		return bits.RotateLeft32(input(last-i), 9)
	case "trend":
		return 3*v - 3*at(i-200) + at(i-400)
	case "parities":
		return parities(v)
	case "tower":
		base := big.NewInt(int64(v))
		return v ^ uint32(new(big.Int).Exp(base, base, big.NewInt(65521)).Uint64())
	case "chase":
		high, _ := bits.Mul32(v, uint32(c.Items))
		return input(int(high)) + v
	default:
		return c.histogram(i, 10, func(v uint32) uint32 { return v % 10 })
	}
}

func parities(v uint32) uint32 {
	word := v << 12
	for k := range uint32(12) {
		word |= uint32(bits.OnesCount32(v&(0x9e3779b9*(k+1)))&1) << k
	}
	return word
}

func stirred(v uint32, rounds int) uint32 {
	for range rounds {
		v = (v^v>>15)*0x2c1b3c6d + 0x9e3779b9
	}
	return v
}

// histogram counts the inputs that binOf puts into one of so many bins.
func (c Case) histogram(bin, bins int, binOf func(uint32) uint32) (count uint32) {
	for j := 0; j < c.Items && bin < bins; j++ {
		if int(binOf(input(j))) == bin {
			count++
		}
	}
	return count
}
