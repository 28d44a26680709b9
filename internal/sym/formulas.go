package sym

// Formulas state an access: Size bytes at Offset, for every value of the loop
// counters for which Guard holds.
type Formulas struct{ Offset, Size, Guard *Expr }

// Uses returns the kinds of leaf in any of the formulas.
func (f Formulas) Uses() Uses { return f.Offset.Uses | f.Size.Uses | f.Guard.Uses }

// Walk is Expr.Walk for each of the formulas.
func (f Formulas) Walk(seen map[*Expr]bool, visit func(*Expr) bool) {
	f.Offset.Walk(seen, visit)
	f.Size.Walk(seen, visit)
	f.Guard.Walk(seen, visit)
}

// ImportAll is Import for each of the formulas.
func (t *Table) ImportAll(f Formulas, copies map[*Expr]*Expr) Formulas {
	return Formulas{t.Import(f.Offset, copies), t.Import(f.Size, copies), t.Import(f.Guard, copies)}
}
