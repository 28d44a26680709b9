package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/internal/bench/adaptive"
)

func init() {
	benchSuites["adaptation"] = benchSuite{
		usage: "how soon the split recovers from a wrong model, and follows a load on the CPU; held-out takes untuned cases",
		takes: []string{"budget", "devices", "sizes"},
		run:   benchAdaptation,
	}
	benchSuites["subsets"] = benchSuite{
		usage: "the choice of devices and cores against exhaustive search: measured, simulated or both; held-out likewise",
		takes: []string{"budget", "devices", "sizes"},
		run:   benchSubsets,
	}
}

// heldOut is the operand that asks for the cases on which nothing was tuned.
const heldOut = "held-out"

// adaptiveOptions also returns the other operands.
func adaptiveOptions(c *cli.Context, operands []string) (adaptive.Options, []string, error) {
	shrink, ok := map[string]int{"": 0, "large": 0, "medium": 4, "small": 8}[c.String("sizes")]
	if !ok {
		return adaptive.Options{}, nil, cmdline.Misusef("this suite takes one size: small, medium or large")
	}
	options := adaptive.Options{
		Devices: c.String("devices"), Budget: c.Duration("budget"), Shrink: shrink, HeldOut: slices.Contains(operands, heldOut), Progress: benchProgress(c),
	}
	return options, slices.DeleteFunc(slices.Clone(operands), func(name string) bool { return name == heldOut }), nil
}

// endAdaptive prints what was measured, even of a run that failed or was interrupted.
func endAdaptive(ctx context.Context, c *cli.Context, result fmt.Stringer, err error) error {
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	return errors.Join(err, printBench(c, result))
}

func benchAdaptation(ctx context.Context, c *cli.Context, operands []string) error {
	options, operands, err := adaptiveOptions(c, operands)
	if err != nil {
		return err
	} else if len(operands) > 0 {
		return cmdline.Misusef("the suite adaptation takes no operand but %s", heldOut)
	}
	result, err := adaptive.RunAdaptation(ctx, options)
	if result == nil {
		return err
	}
	return endAdaptive(ctx, c, result, err)
}

func benchSubsets(ctx context.Context, c *cli.Context, operands []string) error {
	options, operands, err := adaptiveOptions(c, operands)
	if err != nil {
		return err
	}
	parts := map[string]bool{"measured": len(operands) == 0, "simulated": len(operands) == 0}
	for _, name := range operands {
		if _, ok := parts[name]; !ok {
			return cmdline.Misusef("the suite subsets takes measured, simulated and %s, not %q", heldOut, name)
		}
		parts[name] = true
	}
	result := new(adaptive.Subsets)
	if parts["measured"] {
		result, err = adaptive.RunSubsets(ctx, options)
	}
	if result == nil {
		return err
	}
	if parts["simulated"] && err == nil {
		options.Progress("simulated machines")
		result.Simulated, err = adaptive.Simulate(ctx, options, 4, 8, 12, 16)
	}
	return endAdaptive(ctx, c, result, err)
}
