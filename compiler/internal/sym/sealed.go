package sym

// Formulas state an access: Size bytes at Offset, for every value of the loop
// counters for which Guard holds. Those of a block of operations have only a Guard.
type Formulas struct{ Offset, Size, Guard *Expr }

// Sealed carries Formulas through public types. It has no exported field or
// method, so only the compiler's packages, which can call Open, depend on expressions.
type Sealed struct{ formulas Formulas }

// Seal hides f.
func Seal(f Formulas) Sealed { return Sealed{f} }

// Open returns what Seal hid.
func Open(s Sealed) Formulas { return s.formulas }

// ImportAll is Import for each of the formulas.
func (t *Table) ImportAll(f Formulas, copies map[*Expr]*Expr) Formulas {
	return Formulas{t.Import(f.Offset, copies), t.Import(f.Size, copies), t.Import(f.Guard, copies)}
}
