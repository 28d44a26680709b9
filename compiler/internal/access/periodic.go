package access

import "github.com/hpart/hpart/internal/sym"

// A test of a counter's remainder holds in at most one of every m iterations. So when it
// holds in iteration k, it has held at most k/m times before:
//
//	for (j = 0; j < n; j++)
//	    if (j % 4 == 3) out[at++] = sum;    // at is at most first + k/4

// periodicTest finds such a test among the conjuncts of when. It returns the test in terms
// of the loop's own counter, and m; or nils.
func (a *analysis) periodicTest(when, iter *sym.Expr, open []recurrence) (test, period *sym.Expr) {
	for _, c := range when.Conjuncts() {
		if c.Op != sym.Equal || c.Y.Newest >= iter.Serial {
			continue
		}
		x, m, mayWrap := a.asRemainder(c.X)
		if x == nil {
			continue
		}
		for _, r := range open {
			step := a.increment(r.next, r.placeholder, new(int))
			byOne := step != nil && (step.Is(1) || step.Is(-1)) && !r.address && r.placeholder.Type.Bits >= 32
			if byOne && (mayWrap || r.overflows()) && isShifted(x, r.placeholder, iter, mayWrap) {
				counter := map[*sym.Expr]*sym.Expr{r.placeholder: a.closedForm(r, iter)}
				return a.Replace(c, iter.Serial, counter), m
			}
		}
	}
	return nil, nil
}

// asRemainder takes apart x % m and x & (m - 1), for a constant or an argument m. mayWrap says that m
// divides 2^32, so that it makes no difference if x wraps around.
func (a *analysis) asRemainder(e *sym.Expr) (x, m *sym.Expr, mayWrap bool) {
	dividesWord := func(n int64) bool { return n > 0 && n <= 1<<30 && n&(n-1) == 0 }
	e = unwrap(e, sym.Int)
	switch {
	case e.Op == sym.BitAnd && e.Y.Op == sym.Const && dividesWord(e.Y.Value+1):
		return e.X, a.Const(e.Y.Value + 1), true
	case e.Op == sym.Mod && e.Y.Op == sym.Const && e.Y.Value > 0 && e.Y.Value <= 1<<30:
		return e.X, e.Y, dividesWord(e.Y.Value)
	case e.Op == sym.Mod && e.Y.Op == sym.Arg && e.Y.Type == sym.Int:
		return e.X, a.magnitude(e.Y), false
	}
	return nil, nil, false
}

// isShifted reports whether x is a placeholder plus something that the loop leaves alone.
func isShifted(x, placeholder, iter *sym.Expr, mayWrap bool) bool {
	switch {
	case x.CanOverflow(), x.Op == sym.Wrap && mayWrap && x.Type.Bits >= 32:
		return isShifted(x.X, placeholder, iter, mayWrap)
	case (x.Op == sym.Add || x.Op == sym.Sub) && x.Y.Newest < iter.Serial:
		return isShifted(x.X, placeholder, iter, mayWrap)
	case x.Op == sym.Add && x.X.Newest < iter.Serial:
		return isShifted(x.Y, placeholder, iter, mayWrap)
	}
	return x == placeholder
}
