package main

import (
	"bytes"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/cmd/internal/output"
	"github.com/hpart/hpart/internal/training/evaluate"
)

func evaluateCommand() *cli.Command {
	return &cli.Command{
		Name:      "evaluate",
		Usage:     "score the model on families of programs held out of its training",
		ArgsUsage: "SWEEP...",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "test", KeepSpace: true, Usage: "train on the operands only, and score `SWEEP`, from a machine left out"},
			&cli.BoolFlag{Name: "live", Usage: "also run the held-out launches on this machine, with each fold's model choosing"},
			&cli.DurationFlag{Name: "budget", Usage: "stop the live launches after `TIME`", DefaultText: "no limit"},
			&cli.StringFlag{Name: "devices", Usage: "run them on the devices in `LIST`, as the sweep did"},
			&cli.BoolFlag{Name: "discrete", Usage: "treat every device as having memory of its own, as the sweep did"},
			&cli.StringFlag{Name: "in-place", Usage: "exempt the devices in `LIST` from --discrete"},
			&cli.IntFlag{Name: "folds", Usage: "deal the families into `N` groups", DefaultText: "6"},
			&cli.BoolFlag{Name: "ablations", Usage: "also train without PCA and without synthetic kernels"},
			&cli.BoolFlag{Name: "tuning", Usage: "leave out the sealed families, as any tuning must"},
			&cli.StringFlag{Name: "report", Usage: "write a page of plots to `FILE.html`"},
			seedFlag(),
			jsonFlag(),
		},
		Action: evaluateModel,
	}
}

func evaluateModel(c *cli.Context) error {
	if !c.Args().Present() {
		return cmdline.Misusef("evaluate needs a sweep file; `hpart sweep` records one")
	}
	if c.IsSet("folds") && c.Int("folds") < 2 {
		return cmdline.Misusef("--folds must be at least 2")
	}
	for _, name := range []string{"budget", "devices", "discrete", "in-place"} {
		if c.IsSet(name) && !c.Bool("live") {
			return cmdline.Misusef("--%s needs --live", name)
		}
	}
	live, err := sweepOptions(c)
	if err != nil {
		return err
	}
	report := c.String("report")
	if report != "" {
		if err := checkResultFile(c, report); err != nil {
			return err
		}
	}
	opts := evaluate.Options{
		Seed: c.Uint64("seed"), Test: c.StringSlice("test"),
		Folds: c.Int("folds"), Ablations: c.Bool("ablations"), Tuning: c.Bool("tuning"),
	}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		bar := progressbar.NewOptions(100, progressbar.OptionSetWriter(c.App.ErrWriter),
			progressbar.OptionSetDescription("training each fold"), progressbar.OptionClearOnFinish(),
			progressbar.OptionSetRenderBlankState(true))
		opts.Progress = func(folds int) {
			bar.ChangeMax(folds)
			_ = bar.Add(1) // a bar that cannot be drawn loses nothing
		}
	}
	result, err := evaluate.Run(c.Args().Slice(), opts)
	if err != nil {
		return err
	}
	var liveErr error
	if c.Bool("live") {
		ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM)
		meter := newSweepMeter(c.App.ErrWriter)
		live.Progress = meter.show
		liveErr = result.RunLive(ctx, live)
		meter.clear()
		stop()
	}
	if report != "" {
		var page bytes.Buffer
		if err := result.WriteHTML(&page); err != nil {
			return err
		}
		if err := output.Write([]output.File{{Path: report, Parts: [][]byte{page.Bytes()}}}); err != nil {
			return err
		}
	}
	if c.Bool("json") {
		return errors.Join(liveErr, printJSON(c, result))
	}
	return errors.Join(liveErr, printTable(c, result.Table()))
}
