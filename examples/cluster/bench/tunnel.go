package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hpart/hpart/examples/cluster/internal/cases"
	hpart "github.com/hpart/hpart/runtime"
)

// The small wave is bound by round trips, and the product moves the most bytes.
var tunnelTrials = []trial{{cases.Wave, 512, 100}, {cases.Wave, 6144, 10}, {cases.NBody, 16384, 3}, {cases.Matrix, 2496, 2}}

// The routes to a case's devices. The first two nodes have open ports, and ssh starts the others.
const (
	local = iota
	direct
	tunnelled
	routes
)

var routeOptions = [routes]hpart.Options{
	local:     waysOptions[oneCore],
	direct:    {Devices: "10.77.0.101,10.77.0.102", Split: []float64{50, 50}},
	tunnelled: {Devices: "10.77.0.103,10.77.0.104", Split: []float64{50, 50}},
}

type tunnelRow struct {
	Case    string
	Size    int
	Bytes   int64             // that a step moves
	Seconds [routes][]float64 // of each step
}

func measureTunnel([]float64) (_ any, err error) {
	var contexts [routes]*hpart.Context
	for route, options := range routeOptions {
		contexts[route], err = hpart.Open(options)
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, contexts[route].Close()) }()
	}
	err = checkOneCore(contexts[local])
	if err != nil {
		return nil, err
	}
	var rows []tunnelRow
	for _, t := range tunnelTrials {
		row, err := compareRoutes(contexts, t)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// compareRoutes takes a step on each route in turn, since a machine's speed drifts.
func compareRoutes(contexts [routes]*hpart.Context, t trial) (row tunnelRow, err error) {
	row = tunnelRow{Case: t.Name, Size: t.size}
	var runs [routes]cases.Case
	for route, ctx := range contexts {
		runs[route], err = warm(ctx, t)
		if err != nil {
			return row, err
		}
	}
	for range *rounds * t.steps {
		for route, ctx := range contexts {
			seconds, err := cases.Median(1, func() error { return runs[route].Step(ctx) })
			if err != nil {
				return row, err
			}
			row.Seconds[route] = append(row.Seconds[route], seconds)
		}
	}
	var report hpart.Report
	err = runs[tunnelled].Step(contexts[tunnelled].With(hpart.Overrides{Report: &report}))
	for _, d := range report.Devices {
		row.Bytes += d.BytesIn + d.BytesOut
	}
	if err == nil && slices.Contains(shares(&report), 0) {
		err = fmt.Errorf("a node did no work: %v", &report)
	}
	return row, err
}

func reportTunnel() error {
	var rows []tunnelRow
	err := (&network{name: "two nodes each way", flags: "-n 4 -o 2 -p"}).start("tunnel", &rows)
	if err != nil {
		return err
	}
	lines := []string{"CASE\tSIZE\tSTEPS\tMB A STEP\tONE CORE, MS\tDIRECT, MS\tTHROUGH SSH, MS\tEFFICIENCY: DIRECT\tTHROUGH SSH"}
	for _, r := range rows {
		alone := median(r.Seconds[local])
		ports := median(r.Seconds[direct])
		ssh := median(r.Seconds[tunnelled])
		lines = append(lines, fmt.Sprintf("%s\t%d\t%d\t%.2f\t%.1f\t%.1f\t%.1f\t%.2f\t%.2f",
			r.Case, r.Size, len(r.Seconds[local]), float64(r.Bytes)/1e6, 1e3*alone, 1e3*ports, 1e3*ssh, alone/ports/2, alone/ssh/2))
	}
	return printTable("The median step on two nodes of one core each, in equal shares, over links with no limit", lines)
}
