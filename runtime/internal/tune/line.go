package tune

import "github.com/hpart/hpart/internal/balance"

// A line is one device's time as a function of its share, near a share at which
// it is known.
type line struct {
	share, seconds float64
	// elasticity is the part of seconds that grows with the share.
	elasticity float64
	// noise is the usual relative distance of one call from the line.
	noise float64
	// measured is false of a line that only repeats the model.
	measured bool
}

const (
	// minElasticity, times the share, keeps a device whose time is nearly all fixed
	// from looking free.
	minElasticity = 0.15
	// elasticityError is the standard error of an elasticity that comes from the model.
	elasticityError = 0.3
	// maxExtrapolation bounds how far a line is believed above its measured share: even if none of
	// its time was fixed, a device takes at most so many times as long as the others.
	maxExtrapolation = 6
)

func (l *line) at(share float64) float64 {
	return l.seconds * (1 + l.elasticity*(share/l.share-1))
}

// shareAt is the inverse of at. It is negative where the fixed cost is too long.
func (l *line) shareAt(seconds float64) float64 {
	return l.share * (1 + (seconds/l.seconds-1)/l.elasticity)
}

// maxShare returns the largest share that maxExtrapolation allows beside others that take so long.
func (l *line) maxShare(seconds float64) float64 {
	return l.share * maxExtrapolation * seconds / l.seconds
}

// safeShare returns the share to give one of so many devices in a call of so many seconds. It is
// shareAt, kept between ProbeShare and maxShare. A device that was never measured stays at the
// share of its line.
func (l *line) safeShare(seconds float64, devices int) balance.Tangent {
	// A device with a minor share aims to be early by up to earlyBy of its time: if it is
	// late it holds up the others, and if early it wastes little.
	const earlyBy = 0.12
	if !l.measured {
		return balance.Tangent{Share: l.share}
	}
	minority := max(0, 1-2*max(l.shareAt(seconds), 0)*float64(devices))
	seconds *= 1 - earlyBy*minority*l.elasticity
	share, most := l.shareAt(seconds), l.maxShare(seconds)
	least := min(ProbeShare, l.share)
	switch {
	case min(share, most) < least:
		return balance.Tangent{Share: least}
	case share > most:
		return balance.Tangent{Share: most, Slope: l.maxShare(1)}
	}
	return balance.Tangent{Share: share, Slope: l.share / (l.seconds * l.elasticity)}
}

// balanceLines stores the shares with which the devices finish together, and returns when the last
// does. Every device keeps some work: leaving one out makes another mix.
func balanceLines(lines []line, shares []float64) float64 {
	limit := 0.0
	for i := range lines {
		limit = max(limit, lines[i].at(1), lines[i].seconds/lines[i].share)
	}
	balance.Shares(shares, limit, func(i int, seconds float64) balance.Tangent {
		return lines[i].safeShare(seconds, len(lines))
	})
	return finishTime(lines, shares)
}

// finishTime returns when the last device is through with its share.
func finishTime(lines []line, shares []float64) (last float64) {
	for i, share := range shares {
		if share > 0 {
			last = max(last, lines[i].at(share))
		}
	}
	return last
}
