package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/hpart/hpart/examples/cluster/internal/cases"
	hpart "github.com/hpart/hpart/runtime"
)

// The splits are given: on such links the planner would keep to one node.
var networks = []network{
	{name: "2 x 20", flags: "-n 2 -r 20mbit", split: "50,50"},
	{name: "4 x 20", flags: "-n 4 -r 20mbit", split: "25,25,25,25"},
	{name: "2 x 20, host 20", flags: "-n 2 -r 20mbit -h 20mbit", split: "50,50", shared: true},
	{name: "3 x 40, host 60", flags: "-n 3 -r 40mbit -h 60mbit", split: "33.4,33.3,33.3", shared: true},
	{name: "4 x 30, host 30", flags: "-n 4 -r 30mbit -h 30mbit", split: "25,25,25,25", shared: true},
	{name: "4 x 30 peers, host 30", flags: "-n 4 -r 30mbit -h 30mbit", split: "25,25,25,25", peers: true, shared: true},
	{name: "2 x 40 peers", flags: "-n 2 -r 40mbit", split: "50,50", peers: true},
	unequalLinks,
}

// These sizes compute for no longer than they communicate, so that the difference
// of two times is not lost in their noise.
var communicationBound = []trial{
	{cases.Wave, 1024, 5}, {cases.Wave, 1536, 5},
	{cases.Matrix, 128, 1}, {cases.Matrix, 256, 1},
	{cases.NBody, 1024, 5}, {cases.NBody, 1536, 5},
}

type modelRow struct {
	Case string
	Size int
	// Seconds of communication in a step:
	Measured, TauLop, LatencyBandwidth float64
}

// communication returns the seconds of a step, and those of them that the same launch, on
// the view inPlace, does not take with its inputs in place.
func communication(ctx, inPlace *hpart.Context, c cases.Case, steps int) (step, moving float64, err error) {
	var times [2][]float64
	for range *rounds {
		for i, call := range []func() error{func() error { return c.Step(ctx) }, func() error { return c.Compute(inPlace) }} {
			// After the other kind of call, the first moves more or less than the rest.
			if err := call(); err != nil {
				return 0, 0, err
			}
			seconds, err := cases.Median(steps, call)
			if err != nil {
				return 0, 0, err
			}
			times[i] = append(times[i], seconds)
		}
	}
	return median(times[0]), median(times[0]) - median(times[1]), nil
}

// predict returns the two models' seconds for a step's communication.
func predict(ctx *hpart.Context, c cases.Case, split []float64, slabs bool) (tauLop, latencyBandwidth float64, err error) {
	p, err := c.Problem()
	if err != nil {
		return 0, 0, err
	}
	p.Platform, p.Devices, err = ctx.Platform()
	if err != nil {
		return 0, 0, err
	}
	p.Shares = split
	boxes := p.Cut()
	if slabs {
		boxes = p.Slabs()
	}
	shared, err := p.Platform.Evaluate(p.Communication(boxes))
	if err != nil {
		return 0, 0, err
	}
	alone, err := p.Platform.LatencyBandwidth(p.Communication(boxes))
	if err != nil {
		return 0, 0, err
	}
	return shared.Seconds, alone.Seconds, nil
}

func measureModel(split []float64) (_ any, err error) {
	forget, err := calibrateNodes(0)
	if err != nil {
		return nil, err
	}
	defer forget()
	ctx, err := hpart.Open(hpart.Options{Devices: "remote", Split: split})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, ctx.Close()) }()
	var rows []modelRow
	for _, t := range communicationBound {
		c, err := warm(ctx, t)
		if err != nil {
			return nil, err
		}
		row := modelRow{Case: t.Name, Size: t.size}
		row.TauLop, row.LatencyBandwidth, err = predict(ctx, c, split, false)
		if err != nil {
			return nil, err
		}
		_, row.Measured, err = communication(ctx, ctx, c, t.steps)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// A score sums the two models' relative errors.
type score struct{ count, tauLop, latencyBandwidth float64 }

func reportModel() error {
	lines := []string{"LINKS, MBIT/S\tCASE\tSIZE\tMEASURED, MS\tTAU-LOP\tERROR\tLATENCY + BANDWIDTH\tERROR"}
	groups := []string{"all", "links shared", "links not shared", "through the host", "between peers", cases.Wave.Name, cases.Matrix.Name, cases.NBody.Name}
	scores := map[string]score{}
	for _, n := range networks {
		var rows []modelRow
		if err := n.start("model", &rows); err != nil {
			return err
		}
		sharing := "links not shared"
		if n.shared {
			sharing = "links shared"
		}
		route := "through the host"
		if n.peers {
			route = "between peers"
		}
		for _, r := range rows {
			tauLop, plain := r.TauLop/r.Measured-1, r.LatencyBandwidth/r.Measured-1
			lines = append(lines, fmt.Sprintf("%s\t%s\t%d\t%.2f\t%.2f\t%+.0f%%\t%.2f\t%+.0f%%",
				n.name, r.Case, r.Size, 1e3*r.Measured, 1e3*r.TauLop, 100*tauLop, 1e3*r.LatencyBandwidth, 100*plain))
			for _, group := range []string{"all", sharing, route, r.Case} {
				s := scores[group]
				scores[group] = score{s.count + 1, s.tauLop + math.Abs(tauLop), s.latencyBandwidth + math.Abs(plain)}
			}
		}
	}
	lines = append(lines, "", "MEAN ERROR\tTRIALS\tTAU-LOP\tLATENCY + BANDWIDTH")
	for _, group := range groups {
		s := scores[group]
		lines = append(lines, fmt.Sprintf("%s\t%.0f\t%.1f%%\t%.1f%%", group, s.count, 100*s.tauLop/s.count, 100*s.latencyBandwidth/s.count))
	}
	return printTable("The communication of a step, measured and modelled", lines)
}
