package evaluate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Table returns the result as lines of text, with tabs between columns.
func (r *Result) Table() []string {
	var t table
	t.add("%d launches of %d programs, held out by %s in %d folds, on", r.Launches, r.Programs, r.HeldOut, r.Folds)
	t.add("  %s", strings.Join(r.Machines, "\n  "))
	if !slices.Equal(r.Machines, r.TrainedOn) {
		t.add("trained on\n  %s", strings.Join(r.TrainedOn, "\n  "))
	}
	t.addScores(r)

	t.add("\nSPLIT\tCHOSEN\tBEST")
	for _, kind := range slices.Sorted(maps.Keys(r.Chosen)) {
		t.add("%s\t%d\t%d", kind, r.Chosen[kind], r.Best[kind])
	}
	t.addOutcome("ALL", &r.Outcome)
	if r.Contested.Launches > 0 {
		t.addOutcome("CONTESTED", &r.Contested)
	}

	t.add("\nOn all launches the model %s.", r.Summary())
	if r.Contested.Launches > 0 {
		t.add("On contested launches it %s.", r.Contested.Summary())
	}
	if w := r.Contested.WholeChoice; w != nil {
		t.add("There its split and tactic gain %.2f times over the best fixed ones, %s, and %.3f over its split alone.", w.OverFixed, w.Fixed, w.OverSplit)
	}
	t.add("The oracle of half of the repeats scores %.3f on the other half.", r.OracleRepeat)
	if r.Mixes != nil {
		t.add("Where the best is a mix, it scores %.3f.", r.MixesOracleRepeat)
	}
	t.add("Half of the predicted times are within a factor of %.2f.", r.TimeError)
	if e := r.NativeTimeError; e != nil {
		t.add("For native code alone, half are within %.2f and nine in ten within %.2f.", e.Median, e.Percentile90)
	}
	for _, id := range slices.Sorted(maps.Keys(r.Lone)) {
		l := r.Lone[id]
		t.add("On %s, half of %d times are within %.2f and nine in ten within %.2f; by the prior alone, %.2f and %.2f.",
			id, l.Model.Launches, l.Model.Median, l.Model.Percentile90, l.Prior.Median, l.Prior.Percentile90)
	}
	for _, class := range r.Doubt {
		t.add("Where it expects to be off by %.2f, it is off by %.2f.", class.Expected, class.Found)
	}
	if c := r.Cores; c != nil {
		t.add("On %d contested large launches in ordinary memory, an ideal split would gain %.2f times over the better device.", c.Launches, c.Ideal)
		t.add("The best measured one gains %.2f, and %.2f with the best number of cores.", c.AllCores, c.BestCores)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Simulated)) {
		if s := r.Simulated[name]; s.Contested.Launches > 0 {
			t.add("On the %s's contested launches the model %s.", name, s.Contested.Summary())
		}
	}
	if l := r.Live; l != nil {
		t.add("\nLIVE\tLAUNCHES\tOF ORACLE\t5TH PERCENTILE\tREPLAYED\tRETIMED\tSAME SPLIT\tNOT RUN")
		t.add("static\t%d\t%.3f\t%.3f\t%.3f\t%.3f\t%d\t%d", l.Launches, l.Share, l.Percentile5, l.Replayed, l.Retimed, l.SameSplit, l.Unreached)
	}
	return t
}

type table []string

func (t *table) add(format string, args ...any) { *t = append(*t, fmt.Sprintf(format, args...)) }

func (t *table) addScores(r *Result) {
	const columns = "\tLAUNCHES\tOF ORACLE\tRETIMED\t5TH PERCENTILE\tWORST"
	t.add("\nPROGRAM" + columns)
	for _, name := range Ranked(r.ByProgram) {
		t.addScore(name, r.ByProgram[name])
	}
	t.add("\nMODEL" + columns)
	t.addScore("all", &r.Score)
	t.addScore("contested", &r.Contested.Score)
	if r.Sealed != nil {
		t.addScore("sealed families ("+strings.Join(r.SealedFamilies, ", ")+")", r.Sealed)
		t.addScore("other families", r.Open)
	}
	t.addScore("best is a mix", r.Mixes)
	for _, class := range []string{"small", "medium", "large"} {
		t.addScore(class, r.BySize[class])
	}
	for _, memory := range slices.Sorted(maps.Keys(r.ByMemory)) {
		t.addScore(memory+" memory", r.ByMemory[memory])
	}
	if len(r.ByBackend) > 1 {
		t.addScore(nativeCPU, r.ByBackend["native"])
		t.addScore(driverCPU, r.ByBackend["opencl"])
	}
}

func (t *table) addScore(name string, s *Score) {
	if s != nil && s.Launches > 0 {
		t.add("%s\t%d\t%.3f\t%.3f\t%.3f\t%.3f", name, s.Launches, s.OracleShare, s.RetimedShare, s.Percentile5, s.Worst)
	}
}

func (t *table) addOutcome(title string, o *Outcome) {
	t.add("\n%s LAUNCHES\tOF ORACLE\t95%% INTERVAL\tTHE MODEL'S LEAD", title)
	t.addComparison("", &o.Comparison)
	t.addComparison(", timed once", &o.OneTiming.SameSize)
	t.addComparison(", timed at another size", &o.OneTiming.OtherSize)
	t.add("better device, by hindsight\t%.3f", o.BetterDevice)
	for _, name := range slices.Sorted(maps.Keys(o.Ablations)) {
		t.add("%s\t%.3f", name, o.Ablations[name])
	}
}

func (t *table) addComparison(suffix string, c *Comparison) {
	t.add("model%s\t%.3f\t%.3f to %.3f\t", suffix, c.OracleShare, c.Interval[0], c.Interval[1])
	for _, name := range c.RankedBaselines() {
		interval, lead := c.Intervals[name], c.Leads[name]
		t.add("%s%s\t%.3f\t%.3f to %.3f\t%+.3f to %+.3f", name, suffix, c.Baselines[name], interval[0], interval[1], lead[0], lead[1])
	}
}
