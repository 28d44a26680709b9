package launches

import (
	"fmt"
	"math"

	"github.com/hpart/hpart/internal/bench/timing"
)

// A Figure is one line of the table of targets.
type Figure struct {
	Name string `json:"name"`
	// Share says that the values are fractions of rows, and not geometric means of ratios.
	Share bool `json:"share,omitempty"`
	// Cells has "all" and each class, where there are rows for them.
	Cells map[string]Cell `json:"cells"`
}

// A Cell is a figure over some rows.
type Cell struct {
	Value float64 `json:"value"`
	Rows  int     `json:"rows"`
	// Target is the least that Value should be, or 0.
	Target float64 `json:"target,omitempty"`
}

const allClasses = "all"

// A rule defines a figure. Its value for a row is NaN where the row does not count.
type rule struct {
	name    string
	share   bool
	value   func(*Row) float64
	targets map[string]float64
}

// The margin within which a call counts as no slower than plain OpenCL.
const (
	marginFraction = 0.10
	marginSeconds  = 15e-6
)

func ratio(slower, faster float64) float64 {
	if slower <= 0 || faster <= 0 || math.IsInf(faster, 1) {
		return math.NaN()
	}
	return slower / faster
}

// over returns how many times faster the best of ours is than the best of theirs.
func over(ours, theirs []Contender) func(*Row) float64 {
	return func(r *Row) float64 { return ratio(r.Best(theirs...), r.Best(ours...)) }
}

func withinMargin(r *Row) float64 {
	plain, auto := r.Best(plainOn[:]...), r.Best(Auto)
	switch {
	case plain > 0 && auto == 0 && r.Timings[Auto] != nil:
		return 0 // it failed
	case plain == 0 || auto == 0:
		return math.NaN()
	case auto <= plain+max(marginFraction*plain, marginSeconds):
		return 1
	}
	return 0
}

// betterDevice returns the one of hpartOn that has the least median, if that is known.
func (r *Row) betterDevice() (Contender, bool) {
	best := r.Best(hpartOn[:]...)
	if best > 0 && best == r.Best(HpartCPU) {
		return HpartCPU, true
	}
	return HpartGPU, best > 0
}

// steadyMeans compares means, in which Auto's trials count however rare they are.
func steadyMeans(r *Row) float64 {
	better, ok := r.betterDevice()
	if !ok || r.Best(Auto) == 0 {
		return math.NaN()
	}
	return ratio(r.Timings[better].Mean(), r.Timings[Auto].Mean())
}

// whileLearning compares Auto's calls before the race with the better device's steady ones.
func whileLearning(r *Row) float64 {
	if r.Best(Auto) == 0 {
		return math.NaN()
	}
	calls := r.Timings[Auto].Learning
	return ratio(float64(len(calls))*r.Best(hpartOn[:]...), timing.Sum(calls))
}

func coldWithinMargin(last int) func(*Row) float64 {
	return func(r *Row) float64 {
		switch slowdown := r.Cold.slowdown(last); {
		case math.IsNaN(slowdown):
			return slowdown
		case slowdown <= 1+marginFraction:
			return 1
		}
		return 0
	}
}

// only restricts a value to the rows of a size and a kind of memory. Either may be empty.
func only(size Size, memory Memory, value func(*Row) float64) func(*Row) float64 {
	return func(r *Row) float64 {
		if size != "" && r.Size != size || memory != "" && r.Memory != memory {
			return math.NaN()
		}
		return value(r)
	}
}

func withoutClass(class Class, value func(*Row) float64) func(*Row) float64 {
	return func(r *Row) float64 {
		if r.Class == class {
			return math.NaN()
		}
		return value(r)
	}
}

func rules() []rule {
	auto := []Contender{Auto}
	plain := plainOn[:]
	single := hpartOn[:]
	overall := func(target float64) map[string]float64 { return map[string]float64{allClasses: target} }
	byClass := func(all, memory, transfer, compute float64) map[string]float64 {
		return map[string]float64{allClasses: all, string(MemoryBound): memory, string(TransferBound): transfer, string(ComputeBound): compute}
	}
	var list []rule
	for _, memory := range memories {
		large := func(name string, value func(*Row) float64, targets map[string]float64) {
			list = append(list, rule{name: "large, " + string(memory) + ": " + name, value: only(Large, memory, value), targets: targets})
		}
		speedup := overall(1.3)
		if memory == Ordinary {
			speedup = byClass(2, 1.2, 3, 1)
		}
		large("over the better plain device", over(auto, plain), speedup)
		large("gain from transfers", over(single, plain), nil)
		large("gain from splitting", over(auto, single), nil)
		large("against the floor", func(r *Row) float64 { return ratio(r.Floor, r.Best(Auto)) }, byClass(0, 0.85, 0.85, 0.85))
		if memory == Ordinary {
			large("against the staged floor", func(r *Row) float64 { return ratio(r.StagedFloor, r.Best(Auto)) }, nil)
		}
		large("over StarPU", over(auto, []Contender{StarPU}), overall(1.2))
	}
	dataBound := func(name string, size Size, memory Memory, value func(*Row) float64, target float64) {
		list = append(list, rule{name: "bound by data, " + name, value: withoutClass(ComputeBound, only(size, memory, value)), targets: overall(target)})
	}
	dataBound("small: over the better plain device", Small, "", over(auto, plain), 2.5)
	dataBound("medium, ordinary: over the better plain device", Medium, Ordinary, over(auto, plain), 2.5)
	dataBound("large, pinned: over the better plain device", Large, Pinned, over(auto, plain), 1.5)
	dataBound("large, pinned: gain from splitting", Large, Pinned, over(auto, single), 1.2)
	queues := over(auto, []Contender{Dynamic, HGuided})
	list = append(list,
		rule{name: "large: over dynamic and hguided", value: only(Large, "", queues), targets: overall(1)},
		rule{name: "large: against the best split", value: only(Large, "", over(auto, []Contender{BestSplit}))},
		rule{name: "all sizes: over dynamic and hguided", value: queues, targets: overall(1)},
		rule{name: "all sizes: within 10% or 15 us of plain", share: true, value: withinMargin, targets: overall(0.98)},
	)
	for _, size := range sizes {
		list = append(list, rule{name: string(size) + ": within 10% or 15 us of plain", share: true, value: only(size, "", withinMargin)})
	}
	for _, size := range sizes {
		name := string(size) + ", steady: against hpart's better device"
		list = append(list,
			rule{name: name, value: only(size, "", over(auto, single)), targets: overall(0.98)},
			rule{name: name + ", by means", value: only(size, "", steadyMeans)})
	}
	list = append(list, rule{name: "warm caches, calls 2 to 12: against hpart's better device", value: whileLearning})
	for _, last := range []int{earlyCalls, coldCalls} {
		name := fmt.Sprintf("cold, calls 2 to %d: ", last)
		list = append(list,
			rule{name: name + "against hpart's better device", value: func(r *Row) float64 { return ratio(1, r.Cold.slowdown(last)) }},
			rule{name: name + "within 1.1 times that", share: true, value: coldWithinMargin(last), targets: overall(0.95)})
	}
	for _, size := range []Size{Small, Medium} {
		list = append(list,
			rule{name: string(size) + ": over the better plain device", value: only(size, "", over(auto, plain))},
			rule{name: string(size) + ": over StarPU", value: only(size, "", over(auto, []Contender{StarPU}))})
	}
	return list
}

// summarise returns the figures that have rows.
func summarise(rows []Row) []Figure {
	figures := []Figure{}
	for _, rule := range rules() {
		f := Figure{Name: rule.name, Share: rule.share, Cells: map[string]Cell{}}
		for i := range rows {
			value := rule.value(&rows[i])
			if math.IsNaN(value) {
				continue
			}
			if !rule.share {
				value = math.Log(value)
			}
			for _, column := range []string{allClasses, string(rows[i].Class)} {
				sum := f.Cells[column]
				f.Cells[column] = Cell{sum.Value + value, sum.Rows + 1, rule.targets[column]}
			}
		}
		for column, cell := range f.Cells {
			cell.Value /= float64(cell.Rows)
			if !rule.share {
				cell.Value = math.Exp(cell.Value)
			}
			f.Cells[column] = cell
		}
		if len(f.Cells) > 0 {
			figures = append(figures, f)
		}
	}
	return figures
}
