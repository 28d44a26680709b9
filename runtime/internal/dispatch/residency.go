package dispatch

import (
	"github.com/hpart/hpart/runtime/internal/graph"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/policy"
)

// A residentCall is the policy.Residency of its call. The graph's lock is held throughout.

func (r *residentCall) Foresee(p *plan.Plan, targets []policy.Target) *policy.Outlook {
	c := r.call
	r.parts = r.parts[:0]
	for _, t := range targets {
		r.parts = append(r.parts, graph.Part{Device: t.Device})
	}
	r.launch = graph.Launch{Kernel: c.Launch.Kernel.Kernel, Plan: p, Parts: r.parts, Views: c.views}
	c.Engine.Graph.Foresee(&r.launch, &r.forecast)
	r.outlook = policy.Outlook{Missing: r.forecast.In, Elsewhere: r.forecast.Out, Wait: r.forecast.Wait}
	return &r.outlook
}

func (r *residentCall) Unsound(d int) string {
	if err := r.call.Engine.Graph.Unsound(d); err != nil {
		return "it failed: " + err.Error()
	}
	return ""
}

func (r *residentCall) Version(b int) uint64 {
	version, settled := r.call.Engine.Graph.Version(r.call.views[b])
	if !settled {
		return 0
	}
	return version
}

func (r *residentCall) ReadContents(b int) bool {
	return r.call.Engine.Graph.ReadContents(r.call.views[b]) == nil
}
