package main

import (
	"context"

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
	return finishSuite(ctx, c, result, err)
}
