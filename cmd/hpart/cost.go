package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/cmd/internal/launch"
	"github.com/hpart/hpart/cmd/internal/sizing"
	"github.com/hpart/hpart/model/cost"
	hpart "github.com/hpart/hpart/runtime"
)

func costCommand() *cli.Command {
	return &cli.Command{
		Name:      "cost",
		Usage:     "predict the time of transfers and computation on a platform, real or imagined",
		ArgsUsage: "EXPRESSION-FILE | FILE.cl",
		Description: "Evaluates a cost expression, or derives one from a kernel and prints it, so that\n" +
			"it can be edited and evaluated again. A FILE of - is standard input.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "platform", Usage: "read the nodes, devices and links from `FILE`", DefaultText: "this machine's"},
			&cli.StringFlag{Name: "expression", Aliases: []string{"e"}, Usage: "evaluate `TEXT`, such as 'host -> gpu1 4MiB'"},
			jsonFlag(),
		}, derivationFlags()),
		Action: func(c *cli.Context) error {
			err := printCost(c)
			if errors.As(err, new(*cost.Error)) {
				return cmdline.Verbatim(err)
			}
			return err
		},
	}
}

func derivationFlags() []cli.Flag {
	const category = "Dividing the launch:"
	return slices.Concat(kernelFlags(), launchFlags(), []cli.Flag{
		&cli.StringFlag{Name: "devices", Category: category, Usage: "use the platform's devices in `LIST`: names, ranges such as gpu[0..3], or patterns such as gpu*"},
		&cli.IntFlag{Name: "count", Category: category, Usage: "use only the first `N` of them", DefaultText: "all"},
		&cli.StringFlag{Name: "split", Category: category, Usage: "give each device a percentage, as in `30,70`", DefaultText: "by speed"},
		&cli.StringFlag{Name: "cut", Category: category, Value: "auto", Usage: "cut the range into `SHAPE`: slabs, tiles or auto"},
		&cli.BoolFlag{Name: "resident", Category: category, Usage: "derive one step of many, with the data on the devices"},
		&cli.StringSliceFlag{Name: "feed", Category: category,
			Usage: "the next resident step reads what this one wrote, as `WRITTEN=READ`", DefaultText: "by size"},
	})
}

func printCost(c *cli.Context) error {
	file := c.Args().First()
	inline := c.IsSet("expression")
	if inline && c.NArg() > 0 || !inline && c.NArg() != 1 {
		return cmdline.Misusef("cost takes one expression file, one OpenCL C file, or -e TEXT")
	}
	isKernel := !inline && (c.IsSet("global") || strings.EqualFold(filepath.Ext(file), ".cl"))
	for _, flag := range derivationFlags() {
		if name := flag.Names()[0]; !isKernel && c.IsSet(name) {
			return cmdline.Misusef("--%s is for a kernel, not for an expression", name)
		}
	}
	if isKernel {
		return printDerivation(c)
	}
	e, err := readExpression(c)
	if err != nil {
		return err
	}
	platform, err := readPlatform(c)
	if err != nil {
		return err
	}
	report, err := sizing.Evaluate(platform, e)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return printJSON(c, report)
	}
	_, err = io.WriteString(c.App.Writer, report.Text())
	return err
}

func readExpression(c *cli.Context) (cost.Expr, error) {
	switch file := c.Args().First(); {
	case c.IsSet("expression"):
		return cost.ParseExpr("-e", []byte(c.String("expression")))
	case file != "-":
		return cost.LoadExpr(file)
	}
	// More than the parser takes, so that it refuses an endless stream.
	text, err := io.ReadAll(io.LimitReader(c.App.Reader, 32<<20))
	if err != nil {
		return cost.Expr{}, err
	}
	return cost.ParseExpr("<stdin>", text)
}

func readPlatform(c *cli.Context) (_ *cost.Platform, err error) {
	if c.IsSet("platform") {
		return cost.LoadPlatform(c.String("platform"))
	}
	ctx, err := hpart.Open(hpart.Options{})
	if err != nil {
		return nil, errors.Join(err, errors.New("--platform FILE needs no device"))
	}
	defer func() { err = errors.Join(err, ctx.Close()) }()
	platform, _, err := ctx.Platform()
	return platform, err
}

func printDerivation(c *cli.Context) error {
	split, err := hpart.ParseSplit(c.String("split"))
	if err != nil {
		return cmdline.Misusef("--split: %w", err)
	} else if c.IsSet("count") && c.Int("count") < 1 {
		return cmdline.Misusef("--count must be positive")
	}
	compiled, err := compileKernel(c)
	if err != nil {
		return err
	}
	platform, err := readPlatform(c)
	if err != nil {
		return err
	}
	derived, err := sizing.Derive(compiled.Program, platform, sizing.Spec{
		Launch: launch.Spec{
			Kernel: c.String("kernel"), Global: c.String("global"), Local: c.String("local"), Offset: c.String("offset"),
			Args: c.StringSlice("arg"),
		},
		Devices: c.String("devices"), Count: c.Int("count"), Split: split, Cut: c.String("cut"),
		Resident: c.Bool("resident"), Feeds: c.StringSlice("feed"),
	})
	if err != nil {
		return err
	}
	// Evaluating the text gives the report its line numbers.
	text := derived.Text()
	e, err := cost.ParseExpr("<derived>", []byte(text))
	if err != nil { // only its size can be at fault
		return fmt.Errorf("%d devices exchange too many transmissions to follow them all; try fewer, with --count", len(derived.Parts))
	}
	report, err := sizing.Evaluate(platform, e)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return printJSON(c, struct {
			*sizing.Derivation
			Expression string `json:"expression"`
			*sizing.Report
		}{derived, text, report})
	}
	_, err = io.WriteString(c.App.Writer, text+"\n"+sizing.Comment(report.Text()))
	return err
}
