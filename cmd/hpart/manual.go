package main

import (
	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/cmdline"
)

// manualCommand serves the Makefile, which installs what it prints.
func manualCommand() *cli.Command {
	return &cli.Command{
		Name:      "manual",
		Hidden:    true,
		UsageText: "hpart manual man|bash|zsh|fish",
		Action: func(c *cli.Context) error {
			return cmdline.WriteManual(c.App.Writer, c.App, c.Args().First())
		},
	}
}
