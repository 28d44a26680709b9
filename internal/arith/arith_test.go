package arith

import "testing"

func TestNegativeOperands(t *testing.T) {
	for _, c := range []struct{ x, m, gcd, quotient, remainder int64 }{
		{12, 8, 4, 1, 4}, {-12, 8, 4, -2, 4}, {-16, 8, 8, -2, 0}, {0, 5, 5, 0, 0}, {-1, 7, 1, -1, 6},
	} {
		if GCD(c.x, c.m) != c.gcd || FloorDiv(c.x, c.m) != c.quotient || FloorMod(c.x, c.m) != c.remainder {
			t.Errorf("%+v: got %d, %d and %d", c, GCD(c.x, c.m), FloorDiv(c.x, c.m), FloorMod(c.x, c.m))
		}
	}
}
