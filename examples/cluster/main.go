// Cluster runs a wave equation, a matrix product and an n-body system on whatever
// devices and nodes the environment names, checks their results, and sets each
// step's time beside the cost model's. `make cluster-demo` runs it on three nodes.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"

	"github.com/hpart/hpart/examples/cluster/internal/cases"
	hpart "github.com/hpart/hpart/runtime"
)

func main() {
	steps := flag.Int("steps", 10, "the steps of each case")
	scale := flag.Int("scale", 5, "the size of the cases, from 1 to 64")
	flag.Parse()
	log.SetFlags(0)
	if *steps < 1 || *scale < 1 || *scale > 64 || flag.NArg() > 0 {
		log.Fatal("usage: cluster [-steps N] [-scale 1..64]")
	}
	ctx, err := hpart.Open(hpart.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range []struct {
		cases.Kind
		size int
	}{{cases.Wave, 448}, {cases.Matrix, 192}, {cases.NBody, 768}} {
		if err := run(ctx, c.Kind, c.size**scale, *steps); err != nil {
			log.Fatal(errors.Join(fmt.Errorf("%s: %w", c.Name, err), ctx.Close()))
		}
	}
	if err := ctx.Close(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx *hpart.Context, kind cases.Kind, size, steps int) error {
	c, err := kind.New(ctx, size)
	if err != nil {
		return err
	}
	var report hpart.Report
	reporting := ctx.With(hpart.Overrides{Report: &report})
	seconds, err := cases.Median(steps, func() error { return c.Step(reporting) })
	if err != nil {
		return err
	}
	if err := c.Check(ctx); err != nil {
		return err
	}
	fmt.Printf("\n%s of size %d: %d steps, results correct. The last step:\n", kind.Name, size, steps)
	var shares []float64
	for _, d := range report.Devices {
		fmt.Printf("  %-44s %3.0f%% %9d bytes in %9d out  %s\n", d.Name, d.Share, d.BytesIn, d.BytesOut, d.LeftOut)
		shares = append(shares, d.Share)
	}

	p, err := c.Problem()
	if err != nil {
		return err
	}
	p.Platform, p.Devices, err = ctx.Platform()
	if err != nil {
		return err
	}
	p.Shares = shares
	modelled, err := p.Platform.Evaluate(p.Communication(p.Cut()))
	if err != nil {
		return err
	}
	fmt.Printf("  a step takes %.1f ms; the model gives %.1f ms for its communication\n", 1e3*seconds, 1e3*modelled.Seconds)
	return nil
}
