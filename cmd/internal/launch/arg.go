package launch

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"strings"
	"unicode"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/element"
	"github.com/hpart/hpart/internal/quantity"
)

// describe says what a parameter is, for a message.
func describe(p *artifact.Param) string {
	switch p.Kind {
	case artifact.Global, artifact.Constant:
		return "a buffer of " + element.Name(p.Type)
	case artifact.Local:
		return "local memory"
	case artifact.Value, artifact.Image:
		return element.Name(p.Type)
	}
	return "a " + string(p.Kind)
}

func (l *Launch) parseArg(a *Arg, text string) (err error) {
	switch a.Kind {
	case artifact.Value:
		return a.parseValue(text)
	case artifact.Global, artifact.Constant:
		if other, ok := strings.CutPrefix(text, "same:"); ok {
			return l.parseSame(a, other)
		}
		return a.parseBuffer(text)
	case artifact.Local:
		size, ok := strings.CutPrefix(text, "local:")
		if !ok {
			return cmdline.Misusef("local memory takes local:BYTES, not %q", text)
		}
		bytes, err := quantity.Bytes(size, 1)
		a.LocalBytes = int(bytes)
		return misuse(err)
	case artifact.Image:
		return a.parseImage(text)
	case artifact.Sampler:
		return a.parseSampler(text)
	}
	return fmt.Errorf("%s cannot be passed from the host by hpart", describe(a.Param))
}

func (l *Launch) parseSame(a *Arg, other string) (err error) {
	if other == a.Name {
		return cmdline.Misusef("same:%s names the argument itself", other)
	}
	a.Owner, err = l.Index(other)
	if err != nil {
		return err
	}
	if !l.Args[a.Owner].IsBuffer() {
		return cmdline.Misusef("%s is %s, not a buffer", other, describe(l.Args[a.Owner].Param))
	}
	return nil
}

func (a *Arg) parseValue(text string) error {
	name := element.Name(a.Type)
	if isFile(text) {
		if err := a.load(text, a.Type); err != nil {
			return err
		}
		if int64(len(a.Data)) != a.Type.Size {
			return fmt.Errorf("%s holds %d bytes, but %s takes %d", strings.TrimPrefix(text, "@"), len(a.Data), name, a.Type.Size)
		}
		return nil
	}
	words := splitNumbers(text)
	members := element.Members(a.Type)
	if quantity.Padded(text) || len(words) != len(members) && quantity.Grouped(text) {
		return misuse(quantity.Separators(text))
	}
	if len(words) != len(members) {
		return cmdline.Misusef("%q has %d numbers, but %s takes %d", text, len(words), name, len(members))
	}
	a.Data = make([]byte, a.Type.Size)
	return storeNumbers(a.Data, a.Type, words)
}

// splitNumbers lets the user group a struct's numbers in brackets.
func splitNumbers(text string) []string {
	words := strings.Split(text, ",")
	for i, word := range words {
		words[i] = strings.TrimFunc(word, func(r rune) bool { return strings.ContainsRune("{}()[]", r) || unicode.IsSpace(r) })
	}
	return words
}

// storeNumbers parses words into the members of consecutive elements.
func storeNumbers(data []byte, t *artifact.Type, words []string) error {
	members := element.Members(t)
	for i, word := range words {
		m := members[i%len(members)]
		if err := m.Parse(data[i/len(members)*element.Size(t)+m.Offset:], word); err != nil {
			return cmdline.Misusef("%w", err)
		}
	}
	return nil
}

func (a *Arg) parseBuffer(text string) error {
	form, rest, _ := strings.Cut(text, ":")
	switch {
	case text == "null":
		return nil
	case isFile(text):
		return a.load(text, a.Type)
	case form == "values":
		return a.parseValues(rest, a.Type)
	case form == "zeros":
		return a.parseZeros(rest)
	case form == "random":
		count, bounds, _ := strings.Cut(rest, ":")
		if err := a.parseZeros(count); err != nil {
			return err
		}
		return a.randomize(a.Type, bounds)
	}
	return cmdline.Misusef("%s takes @FILE, zeros:COUNT, random:COUNT, values:LIST, same:OTHER or null, not %q",
		describe(a.Param), text)
}

func (a *Arg) parseZeros(text string) error {
	size, err := BufferSize(text, a.Type)
	if err != nil {
		return err
	}
	return a.allocate(size)
}

// BufferSize returns the bytes of the COUNT in zeros:COUNT. That is a number of elements,
// their extent such as 640x480, or a size such as 4MiB.
func BufferSize(count string, t *artifact.Type) (int, error) {
	size := element.Size(t)
	if quantity.IsBytes(count) {
		bytes, err := quantity.Bytes(count, 1)
		if err == nil && bytes%int64(size) != 0 {
			err = fmt.Errorf("%s is not a multiple of the %d bytes that %s takes", count, size, element.Name(t))
		}
		return int(bytes), misuse(err)
	}
	// Where one number is the rule, a comma or a space is more likely to lie within it.
	if strings.Contains(count, ",") || quantity.Grouped(count) {
		return 0, misuse(quantity.Separators(count))
	}
	extent, err := parseExtent(count, 0, 1)
	if err != nil {
		return 0, err
	}
	return product(append(extent, size))
}

func product(factors []int) (int, error) {
	size := 1
	for _, n := range factors {
		if n > math.MaxInt/2/size {
			return 0, errors.New("its size in bytes overflows")
		}
		size *= n
	}
	return size, nil
}

// allocate gives the argument zeroed data, of the product of the factors.
func (a *Arg) allocate(factors ...int) error {
	size, err := product(factors)
	if err != nil {
		return err
	}
	a.Data, err = Allocate(size)
	return err
}

func (a *Arg) parseValues(text string, t *artifact.Type) error {
	words := splitNumbers(text)
	members := len(element.Members(t))
	if quantity.Padded(text) {
		return misuse(quantity.Separators(text))
	}
	if members == 0 || len(words)%members != 0 {
		return cmdline.Misusef("%d numbers do not fill whole elements: %s takes %d", len(words), element.Name(t), members)
	}
	if err := a.allocate(element.Size(t), len(words)/members); err != nil {
		return err
	}
	return storeNumbers(a.Data, t, words)
}

// randomize fills the data with numbers that depend only on the argument's name.
// Bounds is "LO:HI", with HI excluded, or empty.
func (a *Arg) randomize(t *artifact.Type, bounds string) error {
	seed := fnv.New64a()
	_, _ = seed.Write([]byte(a.Name)) // a hash never fails
	rng := rand.New(rand.NewPCG(seed.Sum64(), 0))
	size := element.Size(t)
	for _, m := range element.Members(t) {
		low, high, err := parseBounds(m.Scalar, bounds)
		if err != nil {
			return err
		}
		for at := m.Offset; at < len(a.Data); at += size {
			x := low + rng.Float64()*(high-low)
			switch m.Class {
			case element.Float:
				m.SetFloat(a.Data[at:], x)
			case element.Signed:
				m.SetBits(a.Data[at:], uint64(int64(math.Floor(x))))
			default:
				m.SetBits(a.Data[at:], uint64(x))
			}
		}
	}
	return nil
}

func parseBounds(s element.Scalar, text string) (low, high float64, err error) {
	if text == "" {
		if s.Class == element.Float {
			return 0, 1, nil
		}
		return 0, 100, nil
	}
	lowText, highText, _ := strings.Cut(text, ":")
	low, lowErr := quantity.Float(lowText)
	high, highErr := quantity.Float(highText)
	if lowErr != nil || highErr != nil || !(low < high) || math.IsInf(high-low, 0) {
		return 0, 0, cmdline.Misusef("the bounds %q are not two numbers LO:HI with LO below HI", text)
	}
	least, values := 0.0, math.Ldexp(1, 8*s.Size)
	if s.Class == element.Signed {
		least = -values / 2
	}
	if s.Class != element.Float && (low < least || high > least+values) {
		return 0, 0, cmdline.Misusef("the bounds %s are out of range for %s", text, s)
	}
	return low, high, nil
}
