package ir

import "slices"

// Prune removes the statements and results on which no effect depends, and sets
// each statement's Parent. It returns which values are left, by ID.
func Prune(f *Func) []bool {
	f.Body.Walk(func(s *Stmt) {
		for _, inner := range s.Body {
			inner.Parent = s
		}
	})
	p := pruner{values: make([]bool, len(f.Values)), stmts: map[*Stmt]bool{}}
	p.keep(f.Body)
	f.Body.Walk(func(s *Stmt) {
		if s.HasEffect() {
			p.keep(s)
		}
	})
	for len(p.pending) > 0 {
		v := p.pending[len(p.pending)-1]
		p.pending = p.pending[:len(p.pending)-1]
		p.use(v.Args...)
		if v.Op == Result {
			p.keep(v.Def)
		}
		if v.IsPhi() {
			p.use(v.Inputs()...)
		}
	}
	f.Body.Walk(p.sweep)
	return p.values
}

type pruner struct {
	values  []bool
	stmts   map[*Stmt]bool
	pending []*Value
}

func (p *pruner) use(values ...*Value) {
	for _, v := range values {
		if !p.values[v.ID] {
			p.values[v.ID] = true
			p.pending = append(p.pending, v)
		}
	}
}

func (p *pruner) keep(s *Stmt) {
	if s == nil || p.stmts[s] {
		return
	}
	p.stmts[s] = true
	p.keep(s.Parent)
	for _, jump := range s.Jumps {
		p.keep(jump)
	}
	if s.Kind != Jump && s.Kind != Loop {
		p.use(s.Args...)
	}
	if s.Kind > Loop {
		p.use(s.Results...)
	}
}

func (p *pruner) sweep(s *Stmt) {
	s.Body = slices.DeleteFunc(s.Body, func(inner *Stmt) bool { return !p.stmts[inner] })
	if s.Kind > Loop {
		return
	}
	keep := func(values []*Value) (kept []*Value) {
		for i, v := range values {
			if p.values[s.Results[i].ID] {
				kept = append(kept, v)
			}
		}
		return kept
	}
	for _, jump := range s.Jumps {
		jump.Args = keep(jump.Args)
	}
	s.Args = keep(s.Args)
	s.Next = keep(s.Next)
	s.Results = keep(s.Results)
	for i, v := range s.Results {
		v.Aux = uint64(i)
	}
}
