package compiler_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/explain"
)

// The files in testdata/regions state facts in comments before each kernel:
//
//	// launch 64x4/8x2 n=10 out[256] row=[0 2 5]   sizes, scalars, and buffers in elements
//	// slice 8:16x0:4                              the work-items that the facts below are about
//	// out: read 8..16, write 8..16 20..21, must 8..16, atomic 0..1
//	// error: too small                            what Check says
//	// blocked: printf                             the first blocker; without this line, there is none
//	// race: t is read                             what Race says of the launch, or "none"
//	// usually: t is read                          what Explain says with no launch, or "none"
//	// const: in                                   a buffer that counts as never written
//	// direct: out                                 a buffer that Explain expects not to be merged
//	// whole: out                                  a buffer whose address is observed
//
// A fact about a buffer is complete: what it leaves out must be empty.
func TestRegions(t *testing.T) {
	paths, err := filepath.Glob("testdata/regions/*.cl")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	factsAndKernel := regexp.MustCompile(`(?m)((?:^//.*\n)*)^kernel (?:\S+ )*?void (\w+)`)
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var opts compiler.Options
		if strings.HasSuffix(path, "_cl2.cl") {
			opts.BuildOptions = []string{"-cl-std=CL2.0"}
		}
		result, err := compiler.Compile(path, opts)
		if err != nil {
			t.Fatal(err)
		}
		program, err := artifact.Decode(artifact.Encode(result.Program))
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range factsAndKernel.FindAllStringSubmatch(string(source), -1) {
			t.Run(filepath.Base(path)+"/"+m[2], func(t *testing.T) {
				checkFacts(t, program.Kernel(m[2]), strings.Split(m[1], "\n"))
			})
		}
	}
}

func checkFacts(t *testing.T, k *artifact.Kernel, lines []string) {
	var launch *region.Launch
	var slice region.Slice
	facts, blocked := 0, false
	for _, line := range lines {
		word, rest, _ := strings.Cut(strings.TrimPrefix(line, "// "), " ")
		name, isFact := strings.CutSuffix(word, ":")
		switch {
		case word == "launch":
			launch = parseLaunch(t, k, rest)
			slice = launch.Whole()
			continue
		case word == "slice":
			for d, bounds := range strings.Split(rest, "x") {
				lo, hi, _ := strings.Cut(bounds, ":")
				slice.Lo[d] = number(t, lo)
				slice.Hi[d] = number(t, hi)
			}
			continue
		case !isFact:
			continue
		case name == "blocked":
			blocked = true
			if len(k.Blockers) == 0 || !strings.Contains(k.Blockers[0].String(), rest) {
				t.Errorf("blockers are %v, want %q", k.Blockers, rest)
			}
		case name == "race":
			checkNote(t, line, region.Race(k, launch), rest)
		case name == "usually":
			var note *artifact.Note
			if blockers := account(t, k, nil).Blockers; len(blockers) > 0 {
				note = &blockers[0]
			}
			checkNote(t, line, note, rest)
		case name == "direct":
			isDirect := func(b explain.Buffer) bool { return b.Name == rest && b.Strategy == "direct" }
			if buffers := account(t, k, nil).Buffers; !slices.ContainsFunc(buffers, isDirect) {
				t.Errorf("%s is not direct: %v", rest, buffers)
			}
		case name == "const":
			if !k.Params[paramIndex(t, k, rest)].ReadOnly {
				t.Errorf("%s counts as written", rest)
			}
		case name == "whole":
			if !k.Params[paramIndex(t, k, rest)].Whole {
				t.Errorf("%s may be held as a window", rest)
			}
		case name == "error":
			if err := region.New(k, launch).Check(); err == nil || !strings.Contains(err.Error(), rest) {
				t.Errorf("Check says %v, want %q", err, rest)
			}
		default:
			e, i := region.New(k, launch), paramIndex(t, k, name)
			if err := e.Check(); err != nil {
				t.Error(err)
			}
			if got := describe(e.Footprints(slice)[i], elementSize(k.Params[i])); got != rest {
				t.Errorf("%s in %v:\n got %s\nwant %s", name, slice, got, rest)
			}
		}
		facts++
	}
	if !blocked && len(k.Blockers) > 0 {
		t.Errorf("blocked: %v", k.Blockers)
	}
	if facts == 0 {
		t.Error("the kernel has no facts")
	}
}

func account(t testing.TB, k *artifact.Kernel, launch *region.Launch) explain.Kernel {
	account, err := explain.Explain(k, launch)
	if err != nil {
		t.Fatal(err)
	}
	return account
}

func checkNote(t *testing.T, fact string, note *artifact.Note, want string) {
	if (note == nil) != (want == "none") || note != nil && !strings.Contains(note.String(), want) {
		t.Errorf("%s: got %v", fact, note)
	}
}

func number(t testing.TB, text string) int64 {
	n, err := strconv.ParseInt(text, 0, 64)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func paramIndex(t testing.TB, k *artifact.Kernel, name string) int {
	for i, p := range k.Params {
		if p.Name == name {
			return i
		}
	}
	t.Fatalf("no parameter %s", name)
	return 0
}

const pixelSize = 4

func elementSize(p artifact.Param) int64 {
	if p.Kind == artifact.Image {
		return pixelSize
	}
	return p.Type.Size
}

// parseLaunch gives a buffer that the text does not mention 1000 elements.
func parseLaunch(t testing.TB, k *artifact.Kernel, text string) *region.Launch {
	l := &region.Launch{Global: [3]int64{1, 1, 1}, Local: [3]int64{1, 1, 1}, Args: make([]region.Arg, len(k.Params))}
	for i, p := range k.Params {
		l.Args[i].Size = 1000 * elementSize(p)
	}
	sizes, args, _ := strings.Cut(text, " ")
	sizes, offset, _ := strings.Cut(sizes, "+")
	global, local, _ := strings.Cut(sizes, "/")
	l.Dims = strings.Count(global, "x") + 1
	fill := func(to []int64, text string) {
		for d, n := range strings.FieldsFunc(text, func(r rune) bool { return r == 'x' }) {
			to[d] = number(t, n)
		}
	}
	fill(l.Global[:], global)
	fill(l.Local[:], local)
	fill(l.Offset[:], offset)
	for _, m := range regexp.MustCompile(`(\w+)(?:\[([\dx]+)\]|=\[(.*?)\]|=(\S+))`).FindAllStringSubmatch(args, -1) {
		i := paramIndex(t, k, m[1])
		arg, p := &l.Args[i], k.Params[i]
		switch {
		case p.Kind == artifact.Image:
			arg.Image = [4]int64{1, 1, 1, pixelSize}
			fill(arg.Image[:], m[2])
			arg.Size = arg.Image[0] * arg.Image[1] * arg.Image[2] * pixelSize
		case p.Type.Name == "float" && p.Kind == artifact.Value:
			v, err := strconv.ParseFloat(m[4], 32)
			if err != nil {
				t.Fatal(err)
			}
			arg.Data = binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(v)))
		case m[2] != "":
			arg.Size = number(t, m[2]) * p.Type.Size
		case m[3] != "":
			for _, v := range strings.Fields(m[3]) {
				arg.Data = binary.LittleEndian.AppendUint32(arg.Data, uint32(number(t, v)))
			}
			arg.Size = int64(len(arg.Data))
		default:
			arg.Data = binary.LittleEndian.AppendUint64(nil, uint64(number(t, m[4])))
		}
	}
	return l
}

func describe(f region.Footprint, element int64) string {
	var atomics region.Set
	for _, a := range f.Atomics {
		atomics = atomics.Union(a.Bytes)
	}
	var kinds []string
	for i, set := range []region.Set{f.Read, f.Write, f.MustWrite, atomics} {
		text := []string{"read", "write", "must", "atomic"}[i]
		for _, s := range set {
			text += fmt.Sprintf(" %g..%g", float64(s.Start)/float64(element), float64(s.End)/float64(element))
		}
		if len(set) > 0 {
			kinds = append(kinds, text)
		}
	}
	if kinds == nil {
		return "nothing"
	}
	return strings.Join(kinds, ", ")
}
