package main

import (
	"cmp"
	"context"
	"os"
	"os/exec"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/internal/bench/launches"
)

func init() {
	benchSuites["cpu"] = benchSuite{
		usage: "native code beside each OpenCL driver for the CPU, on 40 built-in programs, those named, or all",
		takes: []string{"budget", "sizes"},
		flags: []cli.Flag{&cli.BoolFlag{Name: "starts", Usage: "in the suite cpu, also time first launches in new processes"}},
		run:   benchCPU,
	}
}

func benchCPU(ctx context.Context, c *cli.Context, operands []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	options := launches.CPUOptions{
		Programs: operands, Size: launches.Size(cmp.Or(c.String("sizes"), "medium")),
		Budget: c.Duration("budget"), Progress: benchProgress(c),
	}
	if c.Bool("starts") {
		options.Worker = func() *exec.Cmd { return exec.Command(self, "bench", "--worker") }
	}
	result, err := launches.RunCPU(ctx, options)
	if result == nil {
		return err
	}
	return finishSuite(ctx, c, result, err)
}
