package explain

import (
	"fmt"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/sym"
)

// The runtime chooses a strategy from the bytes of each launch. The verdict here is what
// the form of the addresses leads one to expect, and gives the reasons for a merge.

// The strategies, by the names that the runtime's reports use.
const (
	unused  = "unused"
	read    = "read"
	direct  = "direct"
	merge   = "merge"
	partial = "partials"
	single  = "single"
)

// A placement says how the address of an access relates to the work-item.
type placement struct {
	own bool // it follows the work-item's index
	// cause is what can take it anywhere: a value loaded or unknown. It is nil if nothing can.
	cause *sym.Expr
}

func placementOf(a *artifact.Access) placement {
	p := placement{own: tellsGroupsApart(a.Offset)}
	limited := limitedCounters(a.Guard)
	a.Offset.Walk(make(map[*sym.Expr]bool), func(x *sym.Expr) bool {
		switch {
		case x.IsCondition(), isBounded(x):
		case x.Op == sym.Iter && !limited[x], x.Op == sym.Trips && x.Uses&sym.UsesUnknown != 0:
			if p.cause == nil {
				p.cause = x
			}
		case x.Op == sym.Trips:
		case x.Op == sym.Unknown, x.Op == sym.Load && varies(x.X):
			p.cause = x
		default:
			return x.Op != sym.Load
		}
		return false
	})
	// A test that picks one work-item or one group makes any address its own.
	for _, c := range a.Guard.Conjuncts() {
		p.own = p.own || c.Op == sym.Equal && tellsGroupsApart(c) && c.Uses&^(sym.UsesItems|sym.UsesLocalSize) == 0
	}
	return p
}

// tellsGroupsApart reports whether x follows the work-item's index other than through
// a small remainder, such as the local index, which every work-group repeats.
func tellsGroupsApart(x *sym.Expr) (found bool) {
	const small = 1 << 16
	x.Walk(make(map[*sym.Expr]bool), func(x *sym.Expr) bool {
		if x.Op == sym.Mod || x.Op == sym.BitAnd {
			if n, fixed := x.Y.Constant(); fixed && 0 <= n && n <= small || x.Op == sym.Mod && x.Y.Op == sym.LocalSize {
				return false
			}
		}
		found = found || x.Op == sym.Item
		return !found && x.Op != sym.Trips
	})
	return found
}

// isForOneGroup reports whether all work-groups would touch the same bytes of every buffer.
// Such a kernel, like the last stage of a reduction, is meant to be launched as one group.
func isForOneGroup(k *artifact.Kernel) bool {
	apart, seen := false, make(map[*sym.Expr]bool)
	for _, a := range k.Accesses {
		a.Walk(seen, func(x *sym.Expr) bool {
			apart = apart || x.Op == sym.Item
			return !x.IsLocalID() && x.Uses&sym.UsesItems != 0
		})
	}
	return !apart
}

// limitedCounters returns the loop counters of a guard that some test holds
// below a value that a launch will know.
func limitedCounters(guard *sym.Expr) map[*sym.Expr]bool {
	var tests [][]*sym.Expr // the counters in each such test
	for _, c := range guard.Conjuncts() {
		conditions := []*sym.Expr{c}
		if c.Op == sym.Reached {
			conditions = c.Y.Conjuncts()
		}
		for _, test := range conditions {
			var counters []*sym.Expr
			known := test.Uses&sym.UsesUnknown == 0
			test.Walk(make(map[*sym.Expr]bool), func(x *sym.Expr) bool {
				known = known && (x.Op != sym.Load || !varies(x.X))
				if x.Op == sym.Iter {
					counters = append(counters, x)
				}
				return known && x.Op != sym.Trips
			})
			if known {
				tests = append(tests, counters)
			}
		}
	}
	limited := make(map[*sym.Expr]bool)
	for range 2 { // an inner loop's test may limit an outer counter
		for _, counters := range tests {
			if open := slices.DeleteFunc(slices.Clone(counters), func(k *sym.Expr) bool { return limited[k] }); len(open) == 1 {
				limited[open[0]] = true
			}
		}
	}
	return limited
}

func varies(x *sym.Expr) bool { return x.Uses&(sym.UsesItems|sym.UsesIter|sym.UsesUnknown) != 0 }

// isBounded reports whether x is held between limits that do not depend on data.
func isBounded(x *sym.Expr) bool {
	known := func(x *sym.Expr) bool { return x.Uses&(sym.UsesUnknown|sym.UsesLoad) == 0 }
	return x.Op == sym.Min && known(x.Y) && x.X.Op == sym.Max && known(x.X.Y) && x.Uses&sym.UsesLoad == 0 &&
		(x.Y.Op == sym.Const || x.Y.Uses&sym.UsesIter != 0) && x.X.X.Op == sym.Unknown
}

func (p placement) private() bool { return p.own && p.cause == nil }

// A judge collects the verdict on one buffer.
type judge struct {
	kernel *artifact.Kernel
	param  *artifact.Param
	buffer *Buffer
	halves *halves
	// oneGroup says that no access tells work-groups apart.
	oneGroup bool
}

// addNote appends a note on an access to a list that lacks it.
func addNote(list *[]artifact.Note, a *artifact.Access, remedy, format string, args ...any) {
	note := artifact.Note{Pos: a.Pos, Message: fmt.Sprintf(format, args...), Remedy: remedy}
	if !slices.Contains(*list, note) {
		*list = append(*list, note)
	}
}

func (j *judge) blocks(a *artifact.Access, remedy, format string, args ...any) {
	j.buffer.Strategy = single
	if j.buffer.blocker == nil {
		j.buffer.blocker = &artifact.Note{Pos: a.Pos, Message: fmt.Sprintf(format, args...), Remedy: remedy}
	}
}

func (j *judge) raise(strategy string) {
	order := []string{unused, read, direct, partial, merge, single}
	if slices.Index(order, strategy) > slices.Index(order, j.buffer.Strategy) {
		j.buffer.Strategy = strategy
	}
}

func (j *judge) why(cause *sym.Expr) string {
	if cause.Op == sym.Load {
		return "at an index taken from " + j.kernel.Params[cause.Index].Name
	}
	if cause.Op != sym.Unknown {
		return "in a loop whose end the analysis cannot bound"
	}
	return "at an index that the analysis cannot follow"
}

func (j *judge) judge(accesses []*artifact.Access) {
	name := j.param.Name
	for _, a := range accesses {
		p := placementOf(a)
		switch {
		case a.Kind == artifact.Read:
			j.raise(read)
			j.judgeRead(a, p, accesses)
		case p.private() || !j.oneGroup && j.halves.keepApart(a.Param):
			j.raise(direct)
		case a.Kind == artifact.Atomic:
			j.judgeAtomic(a, accesses)
		case p.cause != nil:
			j.raise(merge)
			j.buffer.WholeMerge = true
			addNote(&j.buffer.mergeNotes, a, j.pragma("writes"), "%s is written %s, so every device gets all of it and their changes are merged", name, j.why(p.cause))
		case a.Guard.Uses&sym.UsesUnknown == 0 && dimensions(j.kernel) == 0 && len(j.kernel.Steps) > 0:
			// Two work-items would both make this write, which is a race, so the usual launch has one.
			j.raise(direct)
			addNote(&j.buffer.mergeNotes, a, "launch one work-item, or give each its own elements",
				"every work-item writes the same elements of %s: one work-group runs on one device, and more merge them", name)
		case j.oneGroup:
			j.raise(merge)
			addNote(&j.buffer.mergeNotes, a, "launch one work-group, or give each its own elements",
				"no access tells work-groups apart, so a launch of more than one merges %s", name)
		default:
			j.raise(merge)
			addNote(&j.buffer.mergeNotes, a, "let one work-item write it", "several work-groups may write the same elements of %s, so these are merged", name)
		}
	}
}

func (j *judge) pragma(verb string) string {
	if j.param.Kind == artifact.Image {
		return "compute the coordinates from the work-item's index in integers"
	}
	return fmt.Sprintf("if each work-item keeps to a range, state it: #pragma hpart %s %s[FIRST : END]", verb, j.param.Name)
}

func (j *judge) judgeRead(a *artifact.Access, p placement, accesses []*artifact.Access) {
	written := func(w *artifact.Access) bool { return w.Kind != artifact.Read && !apart(a, w) }
	switch {
	case a.Volatile && !p.private() && slices.ContainsFunc(accesses, written):
		j.blocks(a, "drop volatile if work-groups do not communicate through it",
			"%s is read as volatile where another work-group may write it", j.param.Name)
	case p.cause == nil || j.param.Kind != artifact.Global:
	case p.cause.Op == sym.Load && a.Offset.Uses&sym.UsesIter != 0 && p.cause.X.Uses&sym.UsesIter == 0:
		// The rows of a sparse matrix: each launch looks their range up.
	default:
		addNote(&j.buffer.readNotes, a, j.pragma("reads"), "%s is read %s, so every device may need all of it", j.param.Name, j.why(p.cause))
	}
}

func (j *judge) judgeAtomic(a *artifact.Access, accesses []*artifact.Access) {
	name := j.param.Name
	if a.Combiner == artifact.NoCombiner {
		j.blocks(a, "use add, sub, inc, dec, min, max, and, or or xor and drop the result, or give each work-group its own element",
			"an atomic on %s that work-groups share exchanges values or has its result used, so its order matters", name)
		return
	}
	for _, other := range accesses {
		if !apart(a, other) && (other.Combiner != a.Combiner || other.Signed != a.Signed || other.Size != a.Size) {
			j.blocks(other, "keep the values that work-groups combine in a buffer of their own, with one operator",
				"%s is accessed in another way here than by the atomic at line %d, so partial results cannot be combined", name, a.Pos.Line)
			return
		}
	}
	j.raise(partial)
}

// apart reports whether two accesses plainly touch different bytes: they are at
// different fixed places, or are different members of an array of structs.
func apart(a, b *artifact.Access) bool {
	split := func(x *sym.Expr) (period, phase int64, ok bool) {
		if x.Op == sym.Add && x.Y.Op == sym.Const {
			x, phase = x.X, x.Y.Value
		}
		if x.Op == sym.Mul && x.Y.Op == sym.Const {
			return x.Y.Value, phase, x.Y.Value > 0 && 0 <= phase && phase < x.Y.Value
		}
		return 0, phase + x.Value, x.Op == sym.Const
	}
	aPeriod, aStart, aOK := split(a.Offset)
	bPeriod, bStart, bOK := split(b.Offset)
	if !aOK || !bOK || aPeriod != bPeriod || a.Size.Op != sym.Const || b.Size.Op != sym.Const {
		return false
	}
	aEnd, bEnd := aStart+a.Size.Value, bStart+b.Size.Value
	return (aEnd <= bStart || bEnd <= aStart) && (aPeriod == 0 || max(aEnd, bEnd) <= aPeriod)
}
