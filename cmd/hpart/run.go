package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/cmd/internal/isolate"
	"github.com/hpart/hpart/cmd/internal/launch"
	"github.com/hpart/hpart/cmd/internal/output"
	"github.com/hpart/hpart/internal/env"
	hpart "github.com/hpart/hpart/runtime"
)

func runCommand() *cli.Command {
	const category = "The devices:"
	return &cli.Command{
		Name:      "run",
		Usage:     "launch a kernel once, and report how it was split",
		UsageText: "hpart run FILE.cl --global X[,Y[,Z]] --arg NAME=VALUE... [--save NAME=FILE]... [flags]",
		Flags: slices.Concat(kernelFlags(), launchFlags(), []cli.Flag{
			&cli.StringSliceFlag{Name: "save", KeepSpace: true,
				Usage: "write a buffer or image afterwards, as `NAME=FILE`; raw bytes unless FILE ends in .npy"},
			jsonFlag(),
			devicesFlag(category),
			nodesFlag(category),
			cpuFlag(category),
			&cli.StringFlag{Name: "split", Category: category, Usage: "each device's percentage, as `30,70`, in place of the model's"},
			&cli.StringFlag{Name: "scheduler", Category: category, Usage: "deal out the work by `NAME`: auto, static, dynamic or hguided"},
			&cli.StringFlag{Name: "model", Category: category, Usage: "choose the split by the model in `FILE`"},
			&cli.BoolFlag{Name: "pinned", Category: category, Usage: "keep the buffers in pinned memory"},
			&cli.BoolFlag{Name: "discrete", Category: category, Usage: "give every device poisoned memory of its own, as a test"},
			&cli.StringFlag{Name: "in-place", Category: category, Usage: "exempt the devices in `LIST` from --discrete"},
		}),
		Action: runKernel,
	}
}

func devicesFlag(category string) cli.Flag {
	return &cli.StringFlag{Name: "devices", Category: category,
		Usage: "use the devices in `LIST`: numbers from 'hpart devices', types (cpu,gpu), nodes or parts of names"}
}

func runOptions(c *cli.Context) (options hpart.Options, err error) {
	options = hpart.Options{
		Devices: c.String("devices"), Model: c.String("model"),
		Discrete: c.Bool("discrete"), InPlace: c.String("in-place"),
	}
	options.Split, err = hpart.ParseSplit(c.String("split"))
	if err != nil {
		return options, cmdline.Misusef("--split: %w", err)
	}
	options.Scheduler, err = hpart.ParseScheduler(c.String("scheduler"))
	if err != nil {
		return options, cmdline.Misusef("--scheduler: %w", err)
	}
	return options, checkInPlace(c)
}

func checkInPlace(c *cli.Context) error {
	if c.String("in-place") != "" && !c.Bool("discrete") && !env.IsOn(os.Getenv("HPART_DISCRETE")) {
		return cmdline.Misusef("--in-place needs --discrete")
	}
	return nil
}

func runKernel(c *cli.Context) error {
	options, err := runOptions(c)
	if err != nil {
		return err
	}
	compiled, err := compileKernel(c)
	if err != nil {
		return err
	}
	call, err := readLaunch(c, compiled.Program)
	if err != nil {
		return err
	}
	saves, err := call.Saves(c.StringSlice("save"))
	if err != nil {
		return err
	}
	if err := errors.Join(output.Spare(saves, compiled.Files), output.Check(saves)); err != nil {
		return err
	}
	if c.Bool("json") {
		c.App.Writer, err = isolate.Stdout()
		if err != nil {
			return err
		}
	}

	var report hpart.Report
	call, err = launchOnce(options, hpart.NewProgram(compiled.Program), call, c.Bool("pinned"), &report)
	if err != nil {
		return err
	}
	saves, err = call.Saves(c.StringSlice("save"))
	if err != nil {
		return err
	}
	if err := output.Write(saves); err != nil {
		return err
	}
	return printReport(c, &report)
}

// launchOnce returns the launch that holds the results. It closes the context
// before anything is saved: a kernel that wrote outside a buffer often crashes the
// driver only when that buffer is freed.
func launchOnce(options hpart.Options, program *hpart.Program, call *launch.Launch, pinned bool, report *hpart.Report) (_ *launch.Launch, err error) {
	ctx, err := hpart.Open(options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, ctx.Close()) }()
	if pinned {
		call, err = call.Clone(func(size int) ([]byte, error) { return hpart.Alloc[byte](ctx, size) })
		if err != nil {
			return nil, err
		}
	}
	if err := ctx.Load(program); err != nil { // so that the report's times leave out the build
		return nil, err
	}
	if err := call.Run(ctx.With(hpart.Overrides{Report: report}), program); err != nil || !pinned {
		return call, err
	}
	return call.Clone(launch.Allocate) // pinned memory ends with the context
}

func printReport(c *cli.Context, report *hpart.Report) error {
	for _, warning := range report.Warnings {
		if _, err := fmt.Fprintln(c.App.ErrWriter, "hpart: warning:", warning); err != nil {
			return err
		}
	}
	if c.Bool("json") {
		return printJSON(c, report)
	}
	return printTable(c, reportLines(report))
}

// reportLines returns a row for each device, and then lines on the launch as a whole.
func reportLines(report *hpart.Report) []string {
	var ran, strategies []string
	rows := []string{"DEVICE\tSHARE\tBACK END\tWORK-GROUPS\tIN\tOUT\tTIME"}
	for _, d := range report.Devices {
		if d.LeftOut != "" {
			rows = append(rows, fmt.Sprintf("%s\t-\t-\t-\t-\t-\tleft out: %s", d.Name, d.LeftOut))
			continue
		}
		if d.Share > 0 {
			ran = append(ran, fmt.Sprintf("device %d, %s (%s)", d.Number, d.Name, d.Backend))
		}
		rows = append(rows, fmt.Sprintf("%s\t%.0f%%\t%s\t%d\t%s\t%s\t%v", d.Name, d.Share, d.Backend, d.WorkGroups,
			formatBytes(d.BytesIn), formatBytes(d.BytesOut), d.Time.Round(time.Microsecond)))
	}
	for _, d := range report.Devices {
		if d.NotNative != "" && d.Share > 0 {
			rows = append(rows, fmt.Sprintf("%s did not run native code: %s", d.Name, d.NotNative))
		}
	}
	for _, b := range report.Buffers {
		strategies = append(strategies, b.Name+" "+b.Strategy)
	}
	if len(ran) > 0 {
		rows = append(rows, "ran on: "+strings.Join(ran, "; "))
	}
	if len(strategies) > 0 {
		rows = append(rows, "buffers: "+strings.Join(strategies, ", "))
	}
	summary := fmt.Sprintf("%s took %v: %s", report.Kernel, report.Time.Round(time.Microsecond), report.Reason)
	return append(rows, summary)
}
