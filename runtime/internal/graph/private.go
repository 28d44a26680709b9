package graph

import (
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/merge"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// Pieces that may write the same bytes each get a private copy: a buffer that lasts
// for the launch. The host fills the copies from the argument, and merges them back.
//
//	argument --gather--> copy 0 --kernel--> copy 0 --+--scatter--> argument
//	         --gather--> copy 1 --kernel--> copy 1 --+

// quickBytes is the most that a task may move without a goroutine of its own.
const quickBytes = 32 << 10

func (g *Graph) hostOp(s step, bytes int64, task func() error) *Op {
	op := g.newOp(nil, s)
	op.name = string(s)
	op.amount = bytes
	op.task = task
	op.quick = bytes <= quickBytes
	return op
}

func (g *Graph) threads() merge.Threads { return merge.Threads{Pool: g.Pool, Most: g.Threads} }

// gather fills a private copy.
func (g *Graph) gather(u *use, planned *plan.Use, s *plan.Sharing, v View) {
	source := v.Buffer.part(planned.Up.Shift(v.Offset))
	g.fetch(source, host)
	private := planned.Private(u.buffer.Host)
	op := g.hostOp(copyStep, planned.Up.Bytes()+planned.Partial.Bytes(), func() error {
		s.Fill(private, v.Host, planned.Up, g.threads())
		return nil
	})
	op.reads(source, host)
	op.writes(u.in, host)
	g.submit(op)
}

// scatter brings what the pieces wrote in their copies of one argument back to it.
func (g *Graph) scatter(l *Launch, b int, v View) {
	p := l.Plan
	s, uses := &p.Buffers[b], g.submission.uses
	var read, written, combined region.Set
	var results []*part
	sources := make([]merge.Source, len(p.Pieces))
	for piece := range p.Pieces {
		planned, u := &p.Pieces[piece].Uses[b], &uses[piece*len(p.Buffers)+b]
		read = read.Union(planned.Up)
		written = written.Union(planned.Down)
		combined = combined.Union(planned.Partial)
		sources[piece] = planned.Private(u.buffer.Host)
		results = append(results, u.out)
		g.fetch(u.out, host)
	}
	target := v.Buffer.part(written.Union(combined).Shift(v.Offset))
	if target == nil {
		return
	}
	original := v.Buffer.part(s.Contested.Union(combined).Shift(v.Offset))
	g.fetch(original, host)
	pending := pendingMerge{buffer: b}
	if l.Attempt != nil {
		pending.probe = g.newOp(nil, "")
		pending.inputs = v.Buffer.part(read.Intersect(written).Union(combined).Shift(v.Offset))
		pending.probe.reads(pending.inputs, host)
		g.submit(pending.probe)
	}
	op := g.hostOp(mergeStep, target.set.Bytes()*int64(len(sources)), func() error {
		s.Merge(v.Host, sources, g.threads())
		return nil
	})
	g.submission.work(op)
	for _, result := range results {
		op.reads(result, host)
	}
	op.reads(original, host)
	op.writes(target, host)
	g.submit(op)
	target.wrote(host)
	pending.op = op
	if l.Attempt != nil && v.Buffer.home == nil && !v.Buffer.transient {
		l.Attempt.merges = append(l.Attempt.merges, pending)
	}
}
