package policy

import (
	"cmp"
	"math"
	"slices"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/launch"
	"github.com/hpart/hpart/runtime/internal/schedule"
	"github.com/hpart/hpart/runtime/internal/tune"
)

// withTactic returns the layout with the caller's tactic, or with the best that the model
// expects to gain by. If there is none that applies, it returns the usual one.
func (p *planner) withTactic(usual *layout) *layout {
	for _, choice := range p.tacticChoices(usual) {
		if p.blocker != "" && !slices.Equal(choice.Shares, p.usableShares(usual)) { // the launch may be tied to its device
			continue
		}
		l := p.layTactic(choice, usual.asked.schedule)
		if l != nil {
			p.rerouted = l.asked
			l.tactic = choice.Tactic
			l.reason = usual.reason
			return l
		}
	}
	return usual
}

// tacticChoices returns those to try, in order. A model that knows no tactic is not asked for a forecast.
func (p *planner) tacticChoices(usual *layout) []model.Choice {
	if p.request.Tactic != model.NoTactic {
		return []model.Choice{{Tactic: p.request.Tactic, Shares: p.usableShares(usual)}}
	}
	if !p.mayChooseTactic() {
		return nil
	}
	m, err := p.kernel.Program.Model()
	if err != nil || !m.KnowsTactics() || p.predict() != nil {
		return nil
	}
	return p.forecast.Tactics(p.usableShares(usual))
}

// mayChooseTactic reports whether the caller has left everything open. A lone CPU runs without the model.
func (p *planner) mayChooseTactic() bool {
	r := p.request
	open := len(r.Split) == 0 && r.Cores <= 0 && (r.Schedule == schedule.Steal || r.Schedule == schedule.Static)
	loneHost := len(p.usable) == 1 && p.devices[p.usable[0]].isHost()
	return open && !loneHost && !p.policy.Reproducible && !p.policy.Reference
}

// layTactic returns nil if a choice's tactic cannot be had, or would change nothing.
func (p *planner) layTactic(choice model.Choice, dealing schedule.Policy) *layout {
	asked := split{shares: p.spread(choice.Shares), schedule: dealing}
	limitsCores := choice.Tactic.LimitsCores()
	isPath := slices.Contains(model.PathTactics(), choice.Tactic)
	switch {
	case limitsCores:
		asked.cores = p.tacticCores(choice.Tactic, asked.shares)
		if asked.cores == nil {
			return nil
		}
	case isPath:
		asked.path = choice.Tactic
	}
	l, err := p.lay(asked, smallIndexes)
	switch {
	case err != nil, isPath && p.hasUsualPath(l):
		return nil
	case !slices.EqualFunc(p.usableShares(l), choice.Shares, isNear): // too few work-groups
		return nil
	case isPath, limitsCores:
		return l
	case len(l.targets) > 1 || !p.maySetLocal(l.targets[0].Device) || !slices.Contains(p.groupSizes(l), choice.Tactic.Local()):
		return nil
	}
	l.targets[0].Local = choice.Tactic.Local()
	return l
}

// hasUsualPath reports whether the formulas would have moved a layout's data in the same way.
func (p *planner) hasUsualPath(l *layout) bool {
	asked := l.asked
	asked.path = model.NoTactic
	usual, err := p.lay(asked, smallIndexes)
	return err != nil || l.plan.HasPathOf(usual.plan)
}

// keepingPath gives a split the path of the shape's first layout, if it has the same shares.
func (s *shape) keepingPath(asked split) split {
	if s.rerouted.path != model.NoTactic && slices.Equal(asked.shares, s.rerouted.shares) {
		asked.path = s.rerouted.path
	}
	return asked
}

func isNear(share, other float64) bool { return math.Abs(share-other) <= 0.05 }

// tacticCores returns each device's cores under a tactic, or nil if no CPU with a share can be kept to them.
func (p *planner) tacticCores(tactic model.Tactic, shares []float64) []int {
	host := slices.IndexFunc(p.usable, func(d int) bool { return shares[d] > 0 && p.devices[d].isHost() })
	keepsCoresTogether := p.adapts && p.policy.Search == tune.NoSearch
	if host < 0 || keepsCoresTogether {
		return nil
	}
	d := p.usable[host]
	wanted := tactic.Cores(p.devices[d].Units)
	apart := func(count int) int { return max(count-wanted, wanted-count) }
	counts := p.code.CoreCounts(d) // a search can start from no others
	if len(counts) == 0 {
		return nil
	}
	nearest := slices.MinFunc(counts, func(a, b int) int { return cmp.Or(apart(a)-apart(b), b-a) })
	if p.code.LimitCores(d, nearest) != nearest {
		return nil
	}
	cores := make([]int, len(p.devices))
	cores[d] = nearest
	return cores
}

// maySetLocal reports whether a device may have any local size without the kernel's knowing.
func (s *shape) maySetLocal(d int) bool {
	return s.suitsOtherGroups(d) && s.localChoice == launch.Free
}
