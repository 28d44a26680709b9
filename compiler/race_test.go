package compiler_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler/region"
)

var raceKernels = flag.Int("race-kernels", 1500, "how many random kernels TestRaceProofAgreesWithRuns tries")

// The random kernels here are both text and Go functions. Running the functions for each
// work-item tells, with no help from the analysis, whether two of them collide.

// A workItem is the state of one run.
type workItem struct {
	lid, group int32
	counters   [3]int32
	side       int32 // a variable that loops toggle
	barriers   int
	touches    map[raceCell][]raceTouch
}

type (
	// A raceCell is an element between two barriers.
	raceCell struct {
		index    int32
		barriers int
	}
	raceTouch struct {
		lid    int32
		writes bool
	}
	raceExpr struct {
		text  string
		value func(*workItem) int32
	}
	raceStmt struct {
		text string
		run  func(*workItem)
	}
)

type raceDice struct{ *rand.Rand }

func raceConstant(n int32) raceExpr {
	return raceExpr{fmt.Sprint(n), func(*workItem) int32 { return n }}
}

func raceOp(x raceExpr, op string, y raceExpr) raceExpr {
	truth := map[bool]int32{true: 1}
	apply := map[string]func(a, b int32) int32{
		"+": func(a, b int32) int32 { return a + b }, "-": func(a, b int32) int32 { return a - b },
		"*": func(a, b int32) int32 { return a * b }, "/": func(a, b int32) int32 { return a / b },
		"%": func(a, b int32) int32 { return a % b }, "&": func(a, b int32) int32 { return a & b },
		"|": func(a, b int32) int32 { return a | b }, "^": func(a, b int32) int32 { return a ^ b },
		"<<": func(a, b int32) int32 { return a << b }, ">>": func(a, b int32) int32 { return a >> b },
		"<": func(a, b int32) int32 { return truth[a < b] }, "==": func(a, b int32) int32 { return truth[a == b] },
		"!=": func(a, b int32) int32 { return truth[a != b] },
	}[op]
	return raceExpr{"(" + x.text + " " + op + " " + y.text + ")", func(w *workItem) int32 { return apply(x.value(w), y.value(w)) }}
}

func (d raceDice) pick(words string) string {
	list := strings.Fields(words)
	return list[d.IntN(len(list))]
}

// uniform returns a small value that is not negative, and the same for a group.
func (d raceDice) uniform(loops int) raceExpr {
	switch n := d.IntN(4 + 2*loops); {
	case n == 0:
		return raceExpr{"group", func(w *workItem) int32 { return w.group }}
	case n == 1:
		return raceExpr{"side", func(w *workItem) int32 { return w.side }}
	case n >= 4:
		return raceExpr{fmt.Sprint("k", n/2-2), func(w *workItem) int32 { return w.counters[n/2-2] }}
	}
	return raceConstant(d.Int32N(5))
}

func (d raceDice) index(loops, depth int) raceExpr {
	if depth == 0 {
		return raceExpr{"lid", func(w *workItem) int32 { return w.lid }}
	}
	x, u := d.index(loops, depth-1), d.uniform(loops)
	switch d.IntN(9) {
	case 8: // a row of a triangle
		factor := raceOp(raceConstant(d.Int32N(20)), d.pick("+ -"), x)
		return raceOp(raceOp(raceOp(x, "*", factor), "/", raceConstant(1+d.Int32N(2))), "+", u)
	case 0:
		return raceOp(x, d.pick("/ %"), raceOp(u, "+", raceConstant(1)))
	case 1:
		return raceOp(x, d.pick("^ | & >> <<"), raceOp(u, "&", raceConstant(7)))
	case 2:
		y := d.index(loops, depth-1)
		return raceExpr{"min(" + x.text + ", " + y.text + ")", func(w *workItem) int32 { return min(x.value(w), y.value(w)) }}
	case 3:
		return raceExpr{"(int)(char)(" + x.text + " * 32)", func(w *workItem) int32 { return int32(int8(x.value(w) * 32)) }}
	case 4:
		return raceOp(x, d.pick("+ - *"), u)
	}
	return raceOp(x, "+", raceOp(u, "*", raceConstant(8)))
}

// block returns statements. Barriers stand only where all work-items are of one mind.
func (d raceDice) block(loops, depth int, together bool) raceStmt {
	var list []raceStmt
	var text string
	for range 1 + d.IntN(3) {
		s := d.statement(loops, depth, together)
		list, text = append(list, s), text+s.text+"\n"
	}
	return raceStmt{"{\n" + text + "}", func(w *workItem) {
		for _, s := range list {
			s.run(w)
		}
	}}
}

func (d raceDice) statement(loops, depth int, together bool) raceStmt {
	switch n := d.IntN(10); {
	case n < 2 && together:
		return raceStmt{"barrier(CLK_LOCAL_MEM_FENCE);", func(w *workItem) { w.barriers++ }}
	case n == 2 && together:
		return raceStmt{"side = 1 - side;", func(w *workItem) { w.side = 1 - w.side }}
	case n < 5 && depth > 0:
		left := d.uniform(loops)
		if d.IntN(2) == 0 {
			left, together = d.index(loops, d.IntN(2)), false
		}
		test, body := raceOp(left, d.pick("< == !="), d.uniform(loops)), d.block(loops, depth-1, together)
		return raceStmt{"if " + test.text + body.text, func(w *workItem) {
			if test.value(w) != 0 {
				body.run(w)
			}
		}}
	case n < 8 && depth > 0:
		end, body := d.uniform(loops), d.block(loops+1, depth-1, together)
		head := fmt.Sprintf("for (int k%d = 0, end%[1]d = %s; k%[1]d < end%[1]d; k%[1]d++) ", loops, end.text)
		return raceStmt{head + body.text, func(w *workItem) {
			for k := range end.value(w) {
				w.counters[loops] = k
				body.run(w)
			}
		}}
	}
	index, writes := d.index(loops, d.IntN(3)), d.IntN(2) == 0
	text := "sum += t[" + index.text + "];"
	if writes {
		text = "t[" + index.text + "] = 1;"
	}
	return raceStmt{text, func(w *workItem) {
		cell := raceCell{index.value(w), w.barriers}
		w.touches[cell] = append(w.touches[cell], raceTouch{w.lid, writes})
	}}
}

const raceGroups, raceGroupSize = 3, 8

func collidesInARun(body raceStmt) bool {
	for group := range int32(raceGroups) {
		touches := make(map[raceCell][]raceTouch)
		for lid := range int32(raceGroupSize) {
			body.run(&workItem{lid: lid, group: group, touches: touches})
		}
		for _, list := range touches {
			for _, a := range list {
				for _, b := range list {
					if a.writes && !b.writes && a.lid != b.lid {
						return true
					}
				}
			}
		}
	}
	return false
}

func TestRaceProofAgreesWithRuns(t *testing.T) {
	var racy, free, unproved int
	for seed := range uint64(*raceKernels) {
		body := raceDice{rand.New(rand.NewPCG(seed, 7))}.block(0, 3, true)
		source := "kernel void k(local int *t) {\nint lid = get_local_id(0), group = get_group_id(0), side = 0, sum = 0;\n" + body.text + "}"
		k := compile(t, source).Kernels[0]
		race := region.Race(k, parseLaunch(t, k, fmt.Sprint(raceGroups*raceGroupSize, "/", raceGroupSize)))
		switch {
		case !collidesInARun(body):
			free++
			if race != nil {
				unproved++
			}
		case race == nil:
			t.Fatalf("seed %d: work-items collide in a kernel that is proved free of races:\n%s", seed, source)
		default:
			racy++
		}
	}
	t.Logf("%d kernels race; of %d others, %d are not proved", racy, free, unproved)
	if racy < free/10 || unproved > free/20 {
		t.Errorf("%d kernels race; of %d others, %d are not proved", racy, free, unproved)
	}
}

func TestOverlappingArgumentsRace(t *testing.T) {
	k := compile(t, "kernel void k(global const int *in, global int *out) { out[get_global_id(0)] = in[get_global_id(0)]; }").Kernels[0]
	for offset, races := range map[int64]bool{0: false, 4: true, 4096: false} {
		launch := parseLaunch(t, k, "256/64")
		launch.Places = []region.Place{{Offset: offset}, {}}
		if race := region.Race(k, launch); (race != nil) != races {
			t.Errorf("with the input %d bytes into the output, the race is %v", offset, race)
		}
	}
}

// BenchmarkRaceProof times the proof for the first launch of each race-free fixture.
func BenchmarkRaceProof(b *testing.B) {
	source, err := os.ReadFile("testdata/regions/race_free.cl")
	if err != nil {
		b.Fatal(err)
	}
	program := compile(b, string(source))
	for _, m := range regexp.MustCompile(`(?s)// launch ([^\n]*).*?kernel void (\w+)`).FindAllStringSubmatch(string(source), -1) {
		k := program.Kernel(m[2])
		launch := parseLaunch(b, k, m[1])
		b.Run(k.Name, func(b *testing.B) {
			for b.Loop() {
				region.Race(k, launch)
			}
		})
	}
}
