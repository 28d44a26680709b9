package sym

// A Uniformity tells which expressions have one value for all work-items of a group
// that are in the same iteration of their loops. That holds for what they load from
// one place too, as long as none of them has written it since the last barrier.
type Uniformity struct {
	// Unknowns has the Serials of the Unknowns that are uniform.
	Unknowns map[int32]bool
	known    map[*Expr]bool
}

// Holds reports whether x is uniform.
func (u *Uniformity) Holds(x *Expr) bool {
	if x == nil || x.Uses&(UsesItems|UsesUnknown) == 0 || x.IsGroupID() {
		return true
	}
	if x.Op == Item || x.Op == Unknown {
		return u.Unknowns[x.Serial] && x.Op == Unknown
	}
	uniform, ok := u.known[x]
	if !ok {
		uniform = u.Holds(x.X) && u.Holds(x.Y) && u.Holds(x.Z)
		if u.known == nil {
			u.known = make(map[*Expr]bool)
		}
		u.known[x] = uniform
	}
	return uniform
}
