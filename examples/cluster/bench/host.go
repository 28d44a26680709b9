package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hpart/hpart/examples/cluster/internal/cases"
	hpart "github.com/hpart/hpart/runtime"
)

// A hostRow has the processor time that the coordinating process spends on a step.
type hostRow struct {
	Case           string
	Bytes, Seconds float64
}

// processorTimes are the seconds that this process has run, on all its threads, and all daemons.
type processorTimes struct{ host, nodes float64 }

func processorSeconds() (t processorTimes, err error) {
	t.host, err = secondsOf("self")
	for _, pid := range strings.Fields(os.Getenv("NODE_PIDS")) {
		seconds, nodeErr := secondsOf(pid)
		t.nodes += seconds
		err = errors.Join(err, nodeErr)
	}
	return t, err
}

func secondsOf(pid string) (float64, error) {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		return 0, err
	}
	const userField, ticks = 11, 100 // counted from after the program's name
	var user, system float64
	fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:]))
	_, err = fmt.Sscan(strings.Join(fields[userField:], " "), &user, &system)
	return (user + system) / ticks, err
}

func measureHost(split []float64) (_ any, err error) {
	ctx, err := hpart.Open(hpart.Options{Devices: "remote", Split: split})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, ctx.Close()) }()
	var rows []hostRow
	for _, t := range []trial{{cases.Wave, 512, 400}, {cases.Matrix, 960, 15}} {
		var report hpart.Report
		c, err := warm(ctx.With(hpart.Overrides{Report: &report}), t)
		if err == nil {
			err = c.Step(ctx.With(hpart.Overrides{Report: &report}))
		}
		before, beforeErr := processorSeconds()
		for i := 0; i < t.steps && err == nil; i++ {
			err = c.Step(ctx)
		}
		after, afterErr := processorSeconds()
		if err := errors.Join(err, beforeErr, afterErr); err != nil {
			return nil, err
		}
		row := hostRow{Case: t.Name, Seconds: (after.host - before.host) / float64(t.steps)}
		for _, d := range report.Devices {
			row.Bytes += float64(d.BytesIn + d.BytesOut)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func reportHost() error {
	lines := []string{"NODES\tCASE\tMB A STEP\tHOST'S PROCESSOR TIME, MS"}
	for _, nodes := range []int{2, 4, 16} {
		share := fmt.Sprint(100 / float64(nodes))
		n := network{name: fmt.Sprint(nodes, " nodes"), flags: fmt.Sprint("-n ", nodes), split: share + strings.Repeat(","+share, nodes-1)}
		var rows []hostRow
		if err := n.start("host", &rows); err != nil {
			return err
		}
		for _, r := range rows {
			lines = append(lines, fmt.Sprintf("%d\t%s\t%.2f\t%.2f", nodes, r.Case, r.Bytes/1e6, 1e3*r.Seconds))
		}
	}
	return printTable("What a step costs the coordinating host", lines)
}
