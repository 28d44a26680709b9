package ir

// Copy fills to, an empty Func, with the statements of f, and shares f's objects. live is what
// Prune returned. rewrite gives the copy of each pure value, from the copies of its Args.
func Copy(to, f *Func, live []bool, rewrite func(v *Value, args ...*Value) *Value) {
	to.Name = f.Name
	to.Params = f.Params
	to.Objects = f.Objects
	to.FrameSize = f.FrameSize
	stmts := map[*Stmt]*Stmt{}
	f.Body.Walk(func(s *Stmt) {
		stmts[s] = &Stmt{Kind: s.Kind, Seq: s.Seq, Pos: s.Pos, Name: s.Name, Access: s.Access, Rare: s.Rare, Source: s.Source}
	})
	values := make([]*Value, len(live))
	for id, v := range f.Values[:len(live)] {
		if !live[id] {
			continue
		}
		to.Seq = v.Seq
		if v.Op == Result {
			values[id] = to.Result(stmts[v.Def], v.Type)
		} else {
			values[id] = rewrite(v, copies(v.Args, values)...)
		}
		if values[id].Name == "" {
			values[id].Name = v.Name
		}
	}
	to.Seq = f.Seq
	f.Body.Walk(func(s *Stmt) {
		copied := stmts[s]
		copied.Args = copies(s.Args, values)
		copied.Next = copies(s.Next, values)
		copied.Target = stmts[s.Target]
		for _, inner := range s.Body {
			copied.Body = append(copied.Body, stmts[inner])
		}
		for _, jump := range s.Jumps {
			copied.Jumps = append(copied.Jumps, stmts[jump])
		}
	})
	to.Body = stmts[f.Body]
}

func copies(originals, byID []*Value) (values []*Value) {
	for _, v := range originals {
		values = append(values, byID[v.ID])
	}
	return values
}

// Like returns the operation of the pure value v, which may be another Builder's, on args.
func (b *Builder) Like(v *Value, args ...*Value) *Value {
	if len(args) == 0 {
		return b.intern(identity{op: v.Op, typ: v.Type, size: v.Size, aux: v.Aux, object: v.Object})
	}
	return b.Typed(v.Op, v.Type, args...)
}
