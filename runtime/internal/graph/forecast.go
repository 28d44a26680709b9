package graph

// A Forecast is what a launch would have to do before its kernels could start.
type Forecast struct {
	// In has the bytes that each part lacks, and Out those of them that the host lacks too.
	In, Out []int64
	// Wait estimates the seconds until the earlier work that it follows has ended, and
	// its devices have room for it.
	Wait float64
}

// Foresee fills in a forecast for a launch, reusing its slices. Only Kernel, Plan,
// Parts and Views matter. The caller must hold the Lock.
func (g *Graph) Foresee(l *Launch, f *Forecast) {
	g.mu.Lock()
	defer g.mu.Unlock()
	f.In = f.In[:0]
	f.Out = f.Out[:0]
	f.Wait = 0
	due, now := 0.0, g.now()
	for piece, part := range l.Parts {
		f.Wait = max(f.Wait, g.devices[part.Device].backlog(l.Kernel, l.Plan.Pieces[piece].Slice.Items(), now))
		var in, out int64
		for b, v := range l.Views {
			planned, dev := &l.Plan.Pieces[piece].Uses[b], g.devices[part.Device]
			if v.Buffer == nil {
				if !dev.handle.InPlace {
					in += planned.Up.Bytes()
				}
				continue
			}
			u, at := v.Buffer.bind(planned, l.Plan.Buffers[b].Size, v.Offset), dev.memory(v.Buffer)
			due = max(due, u.in.due(false), u.out.due(true))
			if u.in == nil || v.Buffer.home == dev {
				continue
			}
			missing := v.Buffer.withoutPatterns(u.in.missing(at))
			if v.Buffer.home != nil {
				in, out = in+u.in.set.Bytes(), out+u.in.set.Bytes()
			} else if len(missing) > 0 {
				in, out = in+missing.Bytes(), out+v.Buffer.valid[host].missing(missing).Bytes()
			}
		}
		f.In, f.Out = append(f.In, in), append(f.Out, out)
	}
	f.Wait = max(f.Wait, due-now)
}

// due returns when the operations that a use of the part follows are expected to end.
func (p *part) due(write bool) (due float64) {
	if p == nil {
		return 0
	}
	for _, other := range p.near {
		for at := range other.in {
			h := &other.in[at]
			if h.writer != nil && h.writer.state != over {
				due = max(due, h.writer.due)
			}
			if last := len(h.readers) - 1; write && last >= 0 && h.readers[last].state != over {
				due = max(due, h.readers[last].due)
			}
		}
	}
	return due
}
