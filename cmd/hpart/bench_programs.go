package main

import (
	"context"
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/training/bench"
)

func init() {
	benchSuites["programs"] = benchSuite{
		usage: "whole runs of jacobi, kmeans and cholesky, beside hand-written OpenCL and StarPU",
		takes: []string{"budget", "devices", "sizes", "starpu"},
		run:   benchPrograms,
	}
}

func benchPrograms(ctx context.Context, c *cli.Context, operands []string) error {
	options := bench.ProgramOptions{
		Programs: operands, Sizes: benchList[string](c.String("sizes")), Devices: c.String("devices"),
		StarPU: c.String("starpu"), Budget: c.Duration("budget"), Progress: benchProgress(c),
	}
	if err := options.Check(); err != nil {
		return cmdline.Misusef("%w", err)
	}
	result, err := bench.RunPrograms(ctx, options)
	if result == nil {
		return err
	}
	switch err := errors.Join(err, printBench(c, result)); {
	case err != nil:
		return err
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case len(result.Failures()) > 0:
		return errors.New("some runs failed or gave wrong results")
	}
	return nil
}
