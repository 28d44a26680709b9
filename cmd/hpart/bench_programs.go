package main

import (
	"context"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/internal/bench/programs"
)

func init() {
	benchSuites["programs"] = benchSuite{
		usage: "whole runs of jacobi, kmeans, cholesky, maxwell, cg and filters, beside hand-written OpenCL and StarPU",
		takes: []string{"budget", "devices", "sizes", "starpu"},
		run:   benchPrograms,
	}
}

func benchPrograms(ctx context.Context, c *cli.Context, operands []string) error {
	options := programs.Options{
		Programs: operands, Sizes: benchList[string](c.String("sizes")), Devices: c.String("devices"),
		StarPU: c.String("starpu"), Budget: c.Duration("budget"), Progress: benchProgress(c),
	}
	if err := options.Check(); err != nil {
		return cmdline.Misusef("%w", err)
	}
	result, err := programs.Run(ctx, options)
	if result == nil {
		return err
	}
	return finishSuite(ctx, c, result, err)
}
