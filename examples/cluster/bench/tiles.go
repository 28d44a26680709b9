package main

import (
	"errors"
	"fmt"

	"github.com/hpart/hpart/examples/cluster/internal/cases"
	hpart "github.com/hpart/hpart/runtime"
)

var (
	// unequalSpeeds get about 39, 29, 14 and 21% of a core.
	unequalSpeeds = network{name: "unequal speeds, 4 x 200", flags: "-n 4 -s 2,4,8,6 -r 200mbit"}
	// sharedSpeeds are the same nodes, all in use with shares in proportion to their speeds.
	sharedSpeeds = network{
		name: "unequal speeds, host 100", flags: "-n 4 -s 2,4,8,6 -r 100mbit -h 100mbit", split: "38,28,14,20", shared: true,
	}
	unequalLinks = network{
		name: "80, 60, 40, 30, host 120", flags: "-n 4 -r 80mbit,60mbit,40mbit,30mbit -h 120mbit", split: "40,30,20,10", shared: true,
	}
)

type tilesRow struct {
	Size   int
	Cut    string
	Shares []float64
	Bytes  int64
	// Seconds of a whole step, and of its communication:
	Step, Measured, Modelled float64
}

// measureTiles lets the planner choose a cut, and shares unless they are given. It then
// cuts those shares into slabs.
func measureTiles(split []float64) (any, error) {
	// A probe must outlast the system's time slices.
	t, budget := trial{cases.Matrix, 1216, 5}, 2*usualBudget
	if len(split) > 0 {
		t, budget = trial{cases.Matrix, 640, 1}, 0
	}
	forget, err := calibrateNodes(budget)
	if err != nil {
		return nil, err
	}
	defer forget()
	planned, err := measureCut(t, split, "auto")
	if err != nil {
		return nil, err
	}
	if len(split) == 0 {
		split = planned.Shares
	}
	slabs, err := measureCut(t, split, "slabs")
	return []tilesRow{slabs, planned}, err
}

// measureCut has a context of its own, since a context keeps its plans.
func measureCut(t trial, split []float64, cut string) (row tilesRow, err error) {
	ctx, err := hpart.Open(hpart.Options{Devices: "remote", Split: split, Cut: cut, Scheduler: hpart.Static})
	if err != nil {
		return row, err
	}
	defer func() { err = errors.Join(err, ctx.Close()) }()
	var report hpart.Report
	c, err := warm(ctx.With(hpart.Overrides{Report: &report}), t)
	if err != nil {
		return row, err
	}
	row.Size = t.size
	row.Cut = cut
	row.Shares = shares(&report)
	for _, d := range report.Devices {
		row.Bytes += d.BytesIn + d.BytesOut
	}
	row.Modelled, _, err = predict(ctx, c, row.Shares, cut == "slabs")
	if err != nil {
		return row, err
	}
	// With its inputs in place the launch would get other shares.
	row.Step, row.Measured, err = communication(ctx, ctx.With(hpart.Overrides{Split: row.Shares}), c, t.steps)
	return row, err
}

func reportTiles() error {
	lines := []string{"LINKS, MBIT/S\tSIDE\tCUT\tSHARES\tBYTES MOVED\tSTEP, MS\tITS COMMUNICATION\tMODELLED"}
	for _, n := range []network{unequalLinks, sharedSpeeds, unequalSpeeds} {
		var rows []tilesRow
		if err := n.start("tiles", &rows); err != nil {
			return err
		}
		for _, r := range rows {
			lines = append(lines, fmt.Sprintf("%s\t%d\t%s\t%.0f\t%d\t%.0f\t%.0f\t%.0f", n.name, r.Size, r.Cut, r.Shares, r.Bytes, 1e3*r.Step, 1e3*r.Measured, 1e3*r.Modelled))
		}
	}
	return printTable("A product of two matrices on four unequal nodes", lines)
}
