package main

import (
	"errors"
	"fmt"

	"github.com/hpart/hpart/examples/cluster/internal/cases"
	hpart "github.com/hpart/hpart/runtime"
)

// The second of these nodes is worth having only for launches that move little.
var oneSlowLink = network{name: "1000 and 20", flags: "-n 2 -p -r 1gbit,20mbit"}

type plannerRow struct {
	Case   string
	Size   int
	Shares []float64
	// Seconds a step: of the planner's choice, of equal shares, and of the first node alone.
	Planned, Equal, Alone float64
}

// measurePlanner compares the planner's choice with splits that are given. The scheduler
// is static, so that neither stealing nor measured times can mend a bad plan.
func measurePlanner([]float64) (_ any, err error) {
	forget, err := calibrateNodes(usualBudget)
	if err != nil {
		return nil, err
	}
	defer forget()
	var rows []plannerRow
	for _, t := range []trial{{cases.Matrix, 768, 1}, {cases.Wave, 256, 9}, {cases.Wave, 2048, 5}, {cases.NBody, 128, 9}, {cases.NBody, 8192, 1}} {
		row := plannerRow{Case: t.Name, Size: t.size}
		var failures [3]error
		row.Planned, row.Shares, failures[0] = timeSplit(t, nil)
		row.Equal, _, failures[1] = timeSplit(t, []float64{50, 50})
		row.Alone, _, failures[2] = timeSplit(t, []float64{100, 0})
		if err := errors.Join(failures[:]...); err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// timeSplit returns the seconds of a step, and the shares that ran.
func timeSplit(t trial, split []float64) (seconds float64, _ []float64, err error) {
	ctx, err := hpart.Open(hpart.Options{Devices: "remote", Split: split, Scheduler: hpart.Static})
	if err != nil {
		return 0, nil, err
	}
	defer func() { err = errors.Join(err, ctx.Close()) }()
	var report hpart.Report
	c, err := warm(ctx.With(hpart.Overrides{Report: &report}), t)
	if err != nil {
		return 0, nil, err
	}
	seconds, err = cases.Median(*rounds*t.steps, func() error { return c.Step(ctx.With(hpart.Overrides{Report: &report})) })
	return seconds, shares(&report), err
}

func reportPlanner() error {
	var rows []plannerRow
	if err := oneSlowLink.start("planner", &rows); err != nil {
		return err
	}
	lines := []string{"CASE\tSIZE\tPLANNER'S SHARES\tITS STEP, MS\tEQUAL SHARES\tFIRST NODE ALONE"}
	for _, r := range rows {
		lines = append(lines, fmt.Sprintf("%s\t%d\t%.0f\t%.2f\t%.2f\t%.2f", r.Case, r.Size, r.Shares, 1e3*r.Planned, 1e3*r.Equal, 1e3*r.Alone))
	}
	return printTable("Two like nodes on links of "+oneSlowLink.name+" Mbit/s", lines)
}
