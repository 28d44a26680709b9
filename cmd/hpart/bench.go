package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/cmd/internal/output"
	"github.com/hpart/hpart/internal/bench/launches"
)

func benchCommand() *cli.Command {
	return withSuites(&cli.Command{
		Name:      "bench",
		Usage:     "time whole calls beside plain OpenCL and StarPU",
		ArgsUsage: "[SUITE] [held-out] [PROGRAM|memory|transfer|compute]...",
		Description: "Times 21 built-in programs from host buffer to host buffer, checks every result,\n" +
			"and prints medians and the table of targets. Keep the machine otherwise idle.\n" +
			"The contenders are plain-cpu, plain-gpu, hpart-cpu, hpart-gpu, static, dynamic,\n" +
			"hguided, auto, best-split and starpu. The operand held-out takes ten other programs,\n" +
			"on which nothing was trained or tuned.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Value: "bench.json", Usage: "keep the results so far in `FILE`"},
			&cli.StringFlag{Name: "from", Usage: "print the results in `FILE` and measure nothing"},
			&cli.StringFlag{Name: "plot", Usage: "with --from, also draw the large launches in the SVG `FILE`"},
			&cli.DurationFlag{Name: "budget", Usage: "finish within `TIME`, such as 4m", DefaultText: "no limit"},
			&cli.StringFlag{Name: "sizes", Usage: "measure the sizes in `LIST`", DefaultText: "small,medium,large"},
			&cli.StringFlag{Name: "memory", Usage: "use the kinds of host memory in `LIST`", DefaultText: "ordinary,pinned"},
			&cli.StringFlag{Name: "contenders", Usage: "time the contenders in `LIST`", DefaultText: "all"},
			&cli.StringFlag{Name: "starpu", Usage: "time StarPU too, through the harness at `PATH`"},
			&cli.StringFlag{Name: "devices", Usage: "use `CPU,GPU`: numbers, types or names", DefaultText: "the first of each"},
			&cli.BoolFlag{Name: "cold", Usage: "also time each row's first 100 calls, in new processes with empty caches"},
			cpuFlag(""),
			&cli.DurationFlag{Name: "longest", Usage: "only estimate a device that should take more than `TIME` alone", DefaultText: "250ms"},
			&cli.BoolFlag{Name: "worker", Hidden: true},
			jsonFlag(),
		},
		Action: dispatchBench,
	})
}

func runBench(c *cli.Context) error {
	if c.Bool("worker") {
		return launches.Serve(os.Stdin, os.Stdout)
	}
	if c.IsSet("from") {
		return reprintBench(c)
	}
	options, err := benchOptions(c)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM)
	defer stop()
	result, err := launches.Run(ctx, options)
	if err != nil {
		return err
	}
	switch err := printBench(c, result); {
	case err != nil:
		return err
	case ctx.Err() != nil:
		return fmt.Errorf("interrupted; %s has the rows so far", options.Output)
	case len(result.Failures()) > 0:
		return errors.New("some calls failed or gave wrong results")
	}
	return nil
}

func reprintBench(c *cli.Context) error {
	for _, name := range c.LocalFlagNames() {
		if name != "from" && name != "json" && name != "plot" {
			return cmdline.Misusef("--from can be combined only with --json and --plot")
		}
	}
	if c.Args().Present() {
		return cmdline.Misusef("--from prints a whole file, and takes no programs")
	}
	result, err := launches.Load(c.String("from"))
	if err == nil && c.IsSet("plot") {
		err = plotBench(result, c.String("plot"))
	}
	if err != nil {
		return err
	}
	return printBench(c, result)
}

func plotBench(result *launches.Result, path string) error {
	if !strings.EqualFold(filepath.Ext(path), ".svg") {
		return cmdline.Misusef("--plot needs a name that ends in .svg")
	}
	svg, err := result.Plot()
	if err != nil {
		return err
	}
	return output.Write([]output.File{{Path: path, Parts: [][]byte{svg}}})
}

func benchOptions(c *cli.Context) (launches.Options, error) {
	self, err := os.Executable()
	o := launches.Options{
		Output: c.String("output"), Build: c.App.Version,
		Worker:   func() *exec.Cmd { return exec.Command(self, "bench", "--worker") },
		Programs: benchList[string](strings.Join(c.Args().Slice(), ",")), Sizes: benchList[launches.Size](c.String("sizes")),
		Memories: benchList[launches.Memory](c.String("memory")), Contenders: benchList[launches.Contender](c.String("contenders")),
		Devices: c.String("devices"), StarPU: c.String("starpu"), Budget: c.Duration("budget"), Longest: c.Duration("longest"),
		Cold: c.Bool("cold"), Progress: benchProgress(c),
	}
	switch {
	case o.Output == "":
		return o, cmdline.Misusef("--output needs a file name")
	case c.IsSet("plot"):
		return o, cmdline.Misusef("--plot needs --from")
	}
	if err := o.Check(); err != nil {
		return o, cmdline.Misusef("%w", err)
	}
	return o, err
}
