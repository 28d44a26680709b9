package quantity

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"strings"
	"time"
	"unicode"
)

// A Kind is a kind of quantity, with its units.
type Kind struct {
	// Example completes "expected ...".
	Example string
	units   units
}

// units holds each unit's factor. It is exact, so that 0.1ms is the number 1e-4.
type units map[string]*big.Rat

// The kinds. A prefix that stands alone is binary, as in 4K; before a unit it is
// decimal, unless it ends in i.
var (
	Number = &Kind{"a number such as 0.5, 1e6 or 4K", bare()}
	Size   = &Kind{"a size such as 4MiB", join(bare(), withLowerCase(join(decimal("B", 1), binary("B"))))}
	Time   = &Kind{"a time such as 20us, 5s or 2m", withUpperCase(join(
		named(1, 1e9, "ns"), named(1, 1e6, "us", "µs", "μs", "usec"), named(1, 1e3, "ms", "msec"),
		named(1, 1, "s", "sec", "secs", "second", "seconds"), named(60, 1, "m", "min", "mins", "minute", "minutes"),
		named(3600, 1, "h", "hr", "hour", "hours")))}
	Work      = &Kind{"operations such as 2Gop", operations("op", "flop", "FLOP")}
	Speed     = &Kind{"a speed such as 50Gop/s", operations("op/s", "flop/s", "FLOP/s", "FLOPS", "flops")}
	Bandwidth = &Kind{"a bandwidth such as 25GB/s or 1Gbit/s",
		join(decimal("B/s", 1), binary("B/s"), decimal("bit/s", 8), decimal("bps", 8))}

	wholeNumber = &Kind{"a whole number such as 1024, 1e6 or 4K", bare()}
	percentage  = &Kind{"a percentage", named(1, 100, "%")}
	percent     = &Kind{"a percentage", named(1, 1, "", "%")}
)

func named(numerator, denominator int64, names ...string) units {
	u := units{}
	for _, name := range names {
		u[name] = big.NewRat(numerator, denominator)
	}
	return u
}

func join(all ...units) units {
	joined := units{}
	for _, u := range all {
		maps.Copy(joined, u)
	}
	return joined
}

// decimal returns the multiples of a unit that is worth 1/parts.
func decimal(name string, parts int64) units {
	return join(named(1, parts, name), named(1e3, parts, "k"+name, "K"+name), named(1e6, parts, "M"+name),
		named(1e9, parts, "G"+name), named(1e12, parts, "T"+name), named(1e15, parts, "P"+name))
}

func binary(name string) units {
	return join(named(1<<10, 1, "Ki"+name, "ki"+name), named(1<<20, 1, "Mi"+name), named(1<<30, 1, "Gi"+name), named(1<<40, 1, "Ti"+name))
}

func bare() units {
	return join(named(1, 1, ""), binary(""), named(1<<10, 1, "K", "k"), named(1<<20, 1, "M"), named(1<<30, 1, "G"), named(1<<40, 1, "T"))
}

func operations(names ...string) units {
	u := units{}
	for _, name := range names {
		maps.Copy(u, decimal(name, 1))
	}
	return u
}

// withLowerCase adds 4gb and 4gib. It does not add 4Gb, which says bits.
func withLowerCase(u units) units {
	all := maps.Clone(u)
	for name, factor := range u {
		all[strings.ToLower(name)] = factor
	}
	return all
}

// withUpperCase adds 5S and 5MIN. It does not add 5M, which is a number.
func withUpperCase(u units) units {
	all := maps.Clone(u)
	for name, factor := range u {
		all[strings.ToUpper(name)] = factor
	}
	delete(all, "M")
	return all
}

func (k *Kind) factor(unit string) *big.Rat { return k.units[unit] }

// Has reports whether unit is one of the kind's. Numbers and sizes have the empty unit.
func (k *Kind) Has(unit string) bool { return k.factor(unit) != nil }

// Of returns a numeral from Cut, in a unit that the kind has, as bytes, seconds or
// operations. It reports false if that is out of range.
func (k *Kind) Of(digits, unit string) (float64, bool) {
	x := exact(digits)
	if x == nil {
		return 0, false
	}
	f, _ := x.Mul(x, k.factor(unit)).Float64()
	return f, !math.IsInf(f, 0)
}

// Duration reads a time such as 250ms, 5 min or 1m30s. A number alone is seconds.
func Duration(text string) (time.Duration, error) {
	rest, negative := strings.CutPrefix(strings.TrimPrefix(tidy(text), "+"), "-")
	if digits, unit := Cut(rest); digits != "" && unit == "" {
		rest += "s"
	}
	seconds := 0.0
	for first := true; first || rest != ""; first = false {
		digits, after := Cut(rest)
		after = strings.TrimSpace(after)
		rest = strings.TrimLeftFunc(after, unicode.IsLetter)
		unit := after[:len(after)-len(rest)]
		if digits == "" || !Time.Has(unit) {
			return 0, fmt.Errorf("%q is not %s", text, Time.Example)
		}
		part, ok := Time.Of(digits, unit)
		seconds += part
		if !ok || seconds >= math.MaxInt64/1e9 {
			return 0, outOfRange(text)
		}
		rest = strings.TrimSpace(rest)
	}
	if negative {
		seconds = -seconds
	}
	return time.Duration(math.Round(seconds * 1e9)), nil
}

// Switch reads on, yes, true or 1, and off, no, false, none or 0, in any case.
func Switch(text string) (on bool, err error) {
	switch strings.ToLower(tidy(text)) {
	case "on", "yes", "true", "1":
		return true, nil
	case "off", "no", "false", "none", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither on nor off", text)
}
