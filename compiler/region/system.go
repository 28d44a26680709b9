package region

import (
	"slices"

	"github.com/hpart/hpart/internal/arith"
)

// A system is a set of linear inequalities over the integers. Its one question is
// whether it may have a solution, which it answers by eliminating variables as the
// Omega test does: equalities exactly, the rest after Fourier and Motzkin.
//
// The invariant is that no step loses a solution, so "none" is a proof. What overflows
// is dropped. Dividing a row by its coefficients' divisor is what integers add:
//
//	4x - 4y + 3 >= 0 and 4y - 4x + 3 >= 0    become    x - y >= 0 and y - x >= 0
type system struct {
	bounds []interval // of each variable
	rows   []row
	work   *int // what may still be spent; when it runs out, anything may have a solution
}

// A row says that constant + the sum of factors[i]*x[i] is at least 0. Rows are never changed in place.
type row struct {
	constant int64
	factors  []int64
}

// mix returns a*r + b*s, unless that is not finite.
func (r row) mix(a int64, s row, b int64) (row, bool) {
	ok := true
	sum := func(u, v int64) int64 {
		u, v = product(a, u), product(b, v)
		ok = ok && finite(u) && finite(v) && finite(u+v)
		return u + v
	}
	mixed := row{sum(r.constant, s.constant), make([]int64, len(r.factors))}
	for i, f := range r.factors {
		if f|s.factors[i] != 0 {
			mixed.factors[i] = sum(f, s.factors[i])
		}
	}
	return mixed, ok
}

// direction returns 1 if two rows have equal factors, -1 if they have opposite ones, and else 0.
func (r row) direction(s row) int {
	same, opposite := true, true
	for i, f := range r.factors {
		same = same && f == s.factors[i]
		opposite = opposite && f == -s.factors[i]
		if !same && !opposite {
			return 0
		}
	}
	if same {
		return 1
	}
	return -1
}

// solvable reports whether the system may have a solution. It uses the system up.
func (s *system) solvable() bool {
	for {
		*s.work -= 1 + len(s.rows)*(len(s.bounds)+len(s.rows))/8
		if *s.work < 0 {
			return true
		}
		if !s.simplify() {
			return false
		}
		band, width := s.narrowestBand()
		switch {
		case width < 0:
			return false
		case width == 0:
			s.equate(band)
			continue
		case len(s.rows) == 0:
			return true
		}
		v, exact := s.cheapestVariable()
		if !exact {
			return s.solvableByCases(v, band, width)
		}
		s.eliminate(v)
	}
}

// solvableByCases eliminates a variable that may leave solutions which are not whole.
// If there are any, it tries each value of a narrow band or variable.
func (s *system) solvableByCases(v int, band row, width int64) bool {
	const fewCases = 64
	shadow := s.clone()
	shadow.eliminate(v)
	if !shadow.solvable() {
		return false
	}
	for i, b := range s.bounds {
		if b.finite() && b.hi-b.lo < width && slices.ContainsFunc(s.rows, func(r row) bool { return r.factors[i] != 0 }) {
			band, width = s.unit(i, 1, -b.lo), b.hi-b.lo
		}
	}
	if width >= fewCases {
		return true
	}
	for value := range width + 1 {
		c := s.clone()
		c.equate(row{band.constant - value, band.factors})
		if c.solvable() {
			return true
		}
	}
	return false
}

func (s *system) clone() *system {
	return &system{slices.Clone(s.bounds), slices.Clone(s.rows), s.work}
}

// unit returns the row factor*x[v] + constant.
func (s *system) unit(v int, factor, constant int64) row {
	r := row{constant, make([]int64, len(s.bounds))}
	r.factors[v] = factor
	return r
}

// simplify reduces each row, narrows the bounds by it, and drops it if they imply it.
// It reports whether there may still be a solution.
func (s *system) simplify() bool {
	const rounds = 4
	for round, narrowed := 0, true; narrowed && round < rounds; round++ {
		narrowed = false
		kept := s.rows[:0]
		for _, r := range s.rows {
			r = s.reduce(r)
			moved, possible := s.narrow(r)
			if !possible {
				return false
			}
			narrowed = narrowed || moved
			if s.rangeOf(r, -1).lo < 0 {
				kept = append(kept, r)
			}
		}
		s.rows = kept
	}
	return true
}

// reduce puts in the variables that have one value, and divides by what the factors share.
func (s *system) reduce(r row) row {
	var divisor int64
	for v := range r.factors {
		if f := r.factors[v]; f != 0 && s.bounds[v].point() {
			if fixed, ok := r.mix(1, s.unit(v, -1, s.bounds[v].lo), f); ok {
				r = fixed
			}
		}
		divisor = arith.GCD(divisor, r.factors[v])
	}
	if divisor <= 1 {
		return r
	}
	reduced := row{arith.FloorDiv(r.constant, divisor), make([]int64, len(r.factors))}
	for v, f := range r.factors {
		reduced.factors[v] = f / divisor
	}
	return reduced
}

// rangeOf bounds a row, leaving out the variable skip.
func (s *system) rangeOf(r row, skip int) interval {
	sum := interval{r.constant, r.constant}
	for v, f := range r.factors {
		if f != 0 && v != skip {
			sum = sum.add(s.bounds[v].scale(f))
		}
	}
	return sum
}

// narrow bounds each variable of a row by what the others leave it.
func (s *system) narrow(r row) (moved, possible bool) {
	for v, f := range r.factors {
		if f == 0 {
			continue
		}
		rest := s.rangeOf(r, v).hi
		if !finite(rest) {
			continue
		}
		b := s.bounds[v]
		if f > 0 {
			b.lo = max(b.lo, -arith.FloorDiv(rest, f))
		} else {
			b.hi = min(b.hi, arith.FloorDiv(rest, -f))
		}
		if b.lo > b.hi {
			return true, false
		}
		moved = moved || b != s.bounds[v]
		s.bounds[v] = b
	}
	return moved, s.rangeOf(r, -1).hi >= 0
}

// narrowestBand drops the weaker of parallel rows, and finds the row that an opposite
// one holds between 0 and the least width.
func (s *system) narrowestBand() (band row, width int64) {
	width = infinity
	kept := s.rows[:0]
	for _, r := range s.rows {
		at := len(kept)
		for i, other := range kept {
			switch r.direction(other) {
			case 1:
				at = i
				r.constant = min(r.constant, other.constant)
			case -1:
				if w := r.constant + other.constant; w < width {
					band, width = other, w
				}
			}
		}
		if at == len(kept) {
			kept = append(kept, r)
		}
		kept[at] = r
	}
	s.rows = kept
	return band, width
}

// release turns a variable's bounds into rows.
func (s *system) release(v int) {
	b := s.bounds[v]
	if finite(b.lo) {
		s.rows = append(s.rows, s.unit(v, 1, -b.lo))
	}
	if finite(b.hi) {
		s.rows = append(s.rows, s.unit(v, -1, b.hi))
	}
	s.bounds[v] = everything
}

// substitute adds change to the variable v wherever it appears.
func (s *system) substitute(v int, change row) {
	s.release(v)
	kept := s.rows[:0]
	for _, r := range s.rows {
		ok := true
		if f := r.factors[v]; f != 0 {
			r, ok = r.mix(1, change, f)
		}
		if ok {
			kept = append(kept, r)
		}
	}
	s.rows = kept
}

// equate removes a variable by means of the equation e = 0. Euclid's algorithm on
// the factors, each step of which is a change of variables, leaves one that is 1 or -1.
func (s *system) equate(e row) {
	for {
		v := s.pivot(e)
		f := e.factors[v]
		change := row{factors: make([]int64, len(e.factors))}
		if abs(f) == 1 {
			change, _ = change.mix(0, e, -f)
			s.substitute(v, change)
			return
		}
		rest := row{e.constant, slices.Clone(e.factors)}
		for i, g := range e.factors {
			if i != v {
				change.factors[i] = -(g / f)
				rest.factors[i] = g % f
			}
		}
		if slices.Equal(rest.factors, e.factors) {
			// Only f*x + constant is left, which two bounds can say.
			opposite, _ := change.mix(0, e, -1)
			s.rows = append(s.rows, e, opposite)
			return
		}
		s.substitute(v, change)
		e = rest
	}
}

// pivot returns the variable with the smallest factor that is not 0.
func (s *system) pivot(e row) int {
	best := -1
	for v, f := range e.factors {
		if f != 0 && (best < 0 || abs(f) <= abs(e.factors[best])) {
			best = v
		}
	}
	return best
}

// cheapestVariable returns the variable whose elimination makes the fewest rows.
// It prefers one for which that is exact, because all its factors on one side are 1.
func (s *system) cheapestVariable() (best int, exact bool) {
	least := -1
	for v, b := range s.bounds {
		var below, above int
		var steepBelow, steepAbove bool
		for _, r := range s.rows {
			switch f := r.factors[v]; {
			case f > 0:
				below++
				steepBelow = steepBelow || f > 1
			case f < 0:
				above++
				steepAbove = steepAbove || f < -1
			}
		}
		if below+above == 0 {
			continue
		}
		if finite(b.lo) {
			below++
		}
		if finite(b.hi) {
			above++
		}
		cost, whole := below*above, !steepBelow || !steepAbove
		if least < 0 || whole && !exact || whole == exact && cost < least {
			best = v
			least = cost
			exact = whole
		}
	}
	return best, exact
}

// eliminate replaces the rows with a variable by what each pair of them says without it.
func (s *system) eliminate(v int) {
	s.release(v)
	var rows []row
	for _, below := range s.rows {
		if below.factors[v] == 0 {
			rows = append(rows, below)
		}
		if below.factors[v] <= 0 {
			continue
		}
		for _, above := range s.rows {
			if above.factors[v] >= 0 {
				continue
			}
			shared := arith.GCD(below.factors[v], above.factors[v])
			if r, ok := below.mix(-above.factors[v]/shared, above, below.factors[v]/shared); ok {
				rows = append(rows, r)
			}
		}
	}
	s.rows = rows
}
