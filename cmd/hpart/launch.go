package main

import (
	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/launch"
	"github.com/hpart/hpart/compiler/artifact"
)

// launchFlags are the flags that describe one call of a kernel.
func launchFlags() []cli.Flag {
	const category = "The launch:"
	return []cli.Flag{
		&cli.StringFlag{Name: "kernel", Category: category, Usage: "the kernel's `NAME`, if the file has several"},
		&cli.StringFlag{Name: "global", Category: category, Usage: "the work-items, as `X[,Y[,Z]]`, such as 1M or 1024x768"},
		&cli.StringFlag{Name: "local", Category: category, Usage: "the work-group size, as `X[,Y[,Z]]`"},
		&cli.StringFlag{Name: "offset", Category: category, Usage: "the global offset, as `X[,Y[,Z]]`"},
		&cli.StringSliceFlag{Name: "arg", Category: category, KeepSpace: true,
			Usage: "a parameter's `NAME=VALUE`: numbers, @FILE, raw:FILE, zeros:COUNT, random:COUNT[:LO:HI], values:LIST, " +
				"same:OTHER, null, local:BYTES, image:SIZE:ORDER:TYPE[:CONTENTS] or sampler:ADDRESSING:FILTER[:normalized]"},
	}
}

// readLaunch builds the call that launchFlags describe.
func readLaunch(c *cli.Context, p *artifact.Program) (*launch.Launch, error) {
	return launch.Parse(p, launch.Spec{
		Kernel: c.String("kernel"),
		Global: c.String("global"), Local: c.String("local"), Offset: c.String("offset"),
		Args: c.StringSlice("arg"),
	})
}
