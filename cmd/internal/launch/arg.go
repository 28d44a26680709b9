package launch

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"unicode"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/cmd/internal/element"
	"github.com/hpart/hpart/cmd/internal/npy"
	"github.com/hpart/hpart/compiler/artifact"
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
		a.LocalBytes, err = parseCount(size, 1)
		return err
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
	if a.Owner, err = l.Index(other); err != nil {
		return err
	}
	if !l.Args[a.Owner].IsBuffer() {
		return cmdline.Misusef("%s is %s, not a buffer", other, describe(l.Args[a.Owner].Param))
	}
	return nil
}

func (a *Arg) parseValue(text string) error {
	name := element.Name(a.Type)
	if path, ok := strings.CutPrefix(text, "@"); ok {
		if err := a.load(path, a.Type); err != nil {
			return err
		}
		if int64(len(a.Data)) != a.Type.Size {
			return fmt.Errorf("%s holds %d bytes, but %s takes %d", path, len(a.Data), name, a.Type.Size)
		}
		return nil
	}
	words, members := splitNumbers(text), element.Members(a.Type)
	if len(words) != len(members) {
		return cmdline.Misusef("%q has %d numbers, but %s takes %d", text, len(words), name, len(members))
	}
	a.Data = make([]byte, a.Type.Size)
	return storeNumbers(a.Data, a.Type, words)
}

// splitNumbers lets the user group a struct's numbers in braces.
func splitNumbers(text string) []string {
	words := strings.Split(text, ",")
	for i, word := range words {
		words[i] = strings.TrimFunc(word, func(r rune) bool { return r == '{' || r == '}' || unicode.IsSpace(r) })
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
	case strings.HasPrefix(text, "@"):
		return a.load(text[1:], a.Type)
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
	count, err := parseCount(text, 1)
	if err != nil {
		return err
	}
	return a.allocate(element.Size(a.Type), count)
}

// allocate gives the argument zeroed data, of the product of the factors.
func (a *Arg) allocate(factors ...int) (err error) {
	size := 1
	for _, n := range factors {
		if n > math.MaxInt/2/size {
			return errors.New("its size in bytes overflows")
		}
		size *= n
	}
	a.Data, err = Allocate(size)
	return err
}

func (a *Arg) parseValues(text string, t *artifact.Type) error {
	words, members := splitNumbers(text), len(element.Members(t))
	if members == 0 || len(words)%members != 0 {
		return cmdline.Misusef("%d numbers do not fill whole elements: %s takes %d", len(words), element.Name(t), members)
	}
	if err := a.allocate(element.Size(t), len(words)/members); err != nil {
		return err
	}
	return storeNumbers(a.Data, t, words)
}

// load reads elements of type t from a raw or a NumPy file.
func (a *Arg) load(path string, t *artifact.Type) error {
	if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeDevice != 0 {
		return fmt.Errorf("%s is a device, not a file", path) // it might never end
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if npy.Named(path) {
		header, array, err := npy.Decode(data, t)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		a.npyHeader, data = append(a.npyHeader, header...), array
	}
	if len(data) == 0 {
		return fmt.Errorf("%s holds no data", path)
	}
	// A struct may end in an array of open length.
	if size := element.Size(t); len(data)%size != 0 && (t.Kind != artifact.Struct || len(data) < size) {
		return fmt.Errorf("%s holds %d bytes, which is not a multiple of the %d that %s takes",
			path, len(data), size, element.Name(t))
	}
	if err := a.allocate(len(data)); err != nil {
		return err
	}
	copy(a.Data, data)
	return nil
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
	_, err = fmt.Sscanf(text+"\n", "%g:%g\n", &low, &high)
	if err != nil || !(low < high) || math.IsInf(high-low, 0) {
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
