package main

import (
	"cmp"
	"context"
	"os"
	"os/exec"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/training/bench"
)

func init() {
	benchSuites["cpu"] = benchSuite{
		usage: "native code beside each OpenCL driver for the CPU, on all built-in programs",
		takes: []string{"sizes"},
		flags: []cli.Flag{&cli.BoolFlag{Name: "starts", Usage: "in the suite cpu, also time first launches in new processes"}},
		run:   benchCPU,
	}
}

func benchCPU(ctx context.Context, c *cli.Context, operands []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	options := bench.CPUOptions{Programs: operands, Size: bench.Size(cmp.Or(c.String("sizes"), "medium")), Progress: benchProgress(c)}
	if c.Bool("starts") {
		options.Worker = func() *exec.Cmd { return exec.Command(self, "bench", "--worker") }
	}
	result, err := bench.RunCPU(ctx, options)
	return finishSuite(ctx, c, result, err)
}
