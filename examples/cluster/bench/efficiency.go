package main

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hpart/hpart/examples/cluster/internal/cases"
	hpart "github.com/hpart/hpart/runtime"
)

// A trial is a case of one size, and its steps in a round.
type trial struct {
	cases.Kind
	size, steps int
}

var computeBound = []trial{{cases.Wave, 6144, 14}, {cases.NBody, 16384, 6}, {cases.Matrix, 2496, 4}, {cases.Matrix, 3520, 3}}

// The ways to run a case. Two local cores show what the machine itself loses when both are busy.
// Two nodes keep to the planner's shares, or adapt them as they do by default.
const oneCore, twoCores, twoNodes, adapting, ways = 0, 1, 2, 3, 4

var waysOptions = [ways]hpart.Options{
	oneCore: {Devices: "0", Threads: 1}, twoCores: {Devices: "0", Threads: 2, Scheduler: hpart.Static},
	twoNodes: {Devices: "remote", Scheduler: hpart.Static}, adapting: {Devices: "remote"},
}

type efficiencyRow struct {
	Case    string
	Size    int
	Seconds [ways][]float64 // of each step
	// Work is the daemons' processor seconds for the mean step, and Host this process's meanwhile.
	Work, Host float64
}

// measureEfficiency takes a step of each way in turn, since a machine's speed drifts.
func measureEfficiency([]float64) (_ any, err error) {
	forget, err := calibrateNodes(usualBudget)
	if err != nil {
		return nil, err
	}
	defer forget()
	var contexts [ways]*hpart.Context
	for way, options := range waysOptions {
		contexts[way], err = hpart.Open(options)
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, contexts[way].Close()) }()
	}
	err = checkOneCore(contexts[oneCore])
	if err != nil {
		return nil, err
	}
	var rows []efficiencyRow
	for _, t := range computeBound {
		var runs [ways]cases.Case
		for way, ctx := range contexts {
			runs[way], err = warm(ctx, t)
			if err != nil {
				return nil, err
			}
		}
		row, steps := efficiencyRow{Case: t.Name, Size: t.size}, *rounds*t.steps
		for i := range steps * ways {
			way := i % ways
			before, beforeErr := processorSeconds()
			seconds, err := cases.Median(1, func() error { return runs[way].Step(contexts[way]) })
			after, afterErr := processorSeconds()
			if err := errors.Join(err, beforeErr, afterErr); err != nil {
				return nil, err
			}
			row.Seconds[way] = append(row.Seconds[way], seconds)
			if way == twoNodes {
				row.Work = row.Work + (after.nodes-before.nodes)/float64(steps)
				row.Host = row.Host + (after.host-before.host)/float64(steps)
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func checkOneCore(ctx *hpart.Context) error {
	if d := ctx.Devices()[0]; d.Type != "cpu" || d.ComputeUnits != 1 || d.Node != "" {
		return fmt.Errorf("device 0 is not one local core, but %s", d.Name)
	}
	return nil
}

// warm returns a case that is built, has its data in place, and has been checked.
func warm(ctx *hpart.Context, t trial) (cases.Case, error) {
	c, err := t.New(ctx, t.size)
	for i := 0; i < 2 && err == nil; i++ {
		err = c.Step(ctx)
	}
	if err == nil {
		err = c.Check(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%s of size %d: %w", t.Name, t.size, err)
	}
	return c, nil
}

func reportEfficiency() error {
	var rows []efficiencyRow
	if err := (&network{name: "two nodes", flags: "-n 2 -p"}).start("efficiency", &rows); err != nil {
		return err
	}
	lines := []string{"CASE\tSIZE\tSTEPS\tONE CORE, MS\tITS RANGE\tTWO NODES\tEFFICIENCY\tOF TWO LOCAL CORES\t" +
		"ADAPTING\tBY MEANS\tPROCESSOR MS: NODES\tHOST"}
	for _, r := range rows {
		local, nodes := r.Seconds[oneCore], r.Seconds[twoNodes]
		lines = append(lines, fmt.Sprintf("%s\t%d\t%d\t%.0f\t%.0f-%.0f\t%.0f\t%.2f\t%.2f\t%.2f\t%.2f\t%.0f\t%.0f",
			r.Case, r.Size, len(local), 1e3*median(local), 1e3*slices.Min(local), 1e3*slices.Max(local), 1e3*median(nodes),
			median(local)/median(nodes)/2, median(local)/median(r.Seconds[twoCores])/2,
			median(local)/median(r.Seconds[adapting])/2, floats.Sum(local)/floats.Sum(r.Seconds[adapting])/2, 1e3*r.Work, 1e3*r.Host))
	}
	return printTable("The median step on two nodes of one core each, over links with no limit, as the planner chooses", lines)
}
