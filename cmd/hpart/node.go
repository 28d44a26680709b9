package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/cmd/internal/install"
	"github.com/hpart/hpart/internal/nodelist"
	"github.com/hpart/hpart/internal/tunnel"
)

func nodeCommand() *cli.Command {
	return &cli.Command{
		Name:      "node",
		Usage:     "set up this machine and others for use as a cluster",
		UsageText: "hpart node install [ssh://[USER@]HOST[:PORT]...]\nhpart node serve",
		Flags:     []cli.Flag{&cli.BoolFlag{Name: "isolated", Hidden: true}},
		Action: func(c *cli.Context) error {
			switch verb := c.Args().First(); {
			case verb == "install":
				return installNodes(c)
			case verb != "serve":
				return cmdline.Misusef("node takes install or serve, but got %q", verb)
			case c.NArg() > 1:
				return cmdline.Misusef("node serve takes no operand, but got %q", c.Args().Get(1))
			}
			return serveNode(c)
		},
	}
}

func installNodes(c *cli.Context) error {
	nodes, err := nodelist.Parse(strings.Join(c.Args().Tail(), ","))
	if err != nil {
		return cmdline.Misusef("%w", err)
	}
	for _, node := range nodes {
		if !node.SSH {
			return cmdline.Misusef("a node is set up through ssh: write ssh://%s", node.Host)
		}
	}
	dir, err := install.Engine(c.App.Writer)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(c.App.Writer, "PoCL-Remote is in", dir)
	failures := []error{err}
	for _, node := range nodes {
		_, _ = fmt.Fprintln(c.App.Writer, "setting up node", node.Name()) // progress only
		err := install.Node(c.Context, node.Address, c.App.Writer)
		if err != nil {
			err = fmt.Errorf("node %s: %w", node.Name(), err)
		} else {
			_, err = fmt.Fprintf(c.App.Writer, "node %s is ready\n", node.Name())
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// serveNode is what a host runs through ssh.
func serveNode(c *cli.Context) error {
	if c.Bool("isolated") {
		return tunnel.Serve()
	}
	status, err := tunnel.Isolate("node", "serve", "--isolated")
	if err == nil {
		os.Exit(status) // the second process has printed its own error
	}
	return err
}
