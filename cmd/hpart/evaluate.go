package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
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
			&cli.IntFlag{Name: "folds", Usage: "deal the families into `N` groups, which is quicker", DefaultText: "one for each family"},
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
	return errors.Join(liveErr, printTable(c, evaluationTable(result)))
}

func evaluationTable(r *evaluate.Result) []string {
	rows := []string{fmt.Sprintf("%d launches of %d programs, held out by %s in %d folds, on", r.Launches, r.Programs, r.HeldOut, r.Folds)}
	for _, machine := range r.Machines {
		rows = append(rows, "  "+machine)
	}
	if !slices.Equal(r.Machines, r.TrainedOn) {
		rows = append(rows, "trained on", "  "+strings.Join(r.TrainedOn, "\n  "))
	}
	const columns = "\tLAUNCHES\tOF ORACLE\tRETIMED\t5TH PERCENTILE\tWORST"
	score := func(name string, s *evaluate.Score) {
		if s != nil {
			rows = append(rows, fmt.Sprintf("%s\t%d\t%.3f\t%.3f\t%.3f\t%.3f",
				name, s.Launches, s.OracleShare, s.RetimedShare, s.Percentile5, s.Worst))
		}
	}
	rows = append(rows, "", "PROGRAM"+columns)
	for _, name := range evaluate.Ranked(r.ByProgram) {
		score(name, r.ByProgram[name])
	}

	rows = append(rows, "", "MODEL"+columns)
	score("all", &r.Score)
	if r.Sealed != nil {
		score("sealed families ("+strings.Join(r.SealedFamilies, ", ")+")", r.Sealed)
		score("other families", r.Open)
	}
	score("best is a mix", r.Mixes)
	for _, class := range []string{"small", "medium", "large"} {
		score(class, r.BySize[class])
	}
	for _, memory := range slices.Sorted(maps.Keys(r.ByMemory)) {
		score(memory+" memory", r.ByMemory[memory])
	}
	if len(r.ByBackend) > 1 {
		score("CPU on native code", r.ByBackend["native"])
		score("CPU on its driver", r.ByBackend["opencl"])
	}

	shares := func(title string, shares map[string]float64) {
		rows = append(rows, "", title+"\tOF ORACLE")
		for _, name := range slices.Sorted(maps.Keys(shares)) {
			rows = append(rows, fmt.Sprintf("%s\t%.3f", name, shares[name]))
		}
	}
	shares("BASELINE", r.Baselines)
	shares("ABLATION", r.Ablations)

	rows = append(rows, "", "SPLIT\tCHOSEN\tBEST")
	for _, kind := range slices.Sorted(maps.Keys(r.Chosen)) {
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d", kind, r.Chosen[kind], r.Best[kind]))
	}
	rows = append(rows, "", fmt.Sprintf("The oracle of half of the repeats scores %.3f on the other half.", r.OracleRepeat))
	if r.Mixes != nil {
		rows = append(rows, fmt.Sprintf("Where the best is a mix, it scores %.3f.", r.MixesOracleRepeat))
	}
	rows = append(rows, fmt.Sprintf("Half of the predicted times are within a factor of %.2f.", r.TimeError))
	if l := r.Live; l != nil {
		rows = append(rows, "", "LIVE\tLAUNCHES\tOF ORACLE\t5TH PERCENTILE\tREPLAYED\tRETIMED\tSAME SPLIT\tNOT RUN",
			fmt.Sprintf("static\t%d\t%.3f\t%.3f\t%.3f\t%.3f\t%d\t%d", l.Launches, l.Share, l.Percentile5, l.Replayed, l.Retimed, l.SameSplit, l.Unreached))
	}
	return rows
}
