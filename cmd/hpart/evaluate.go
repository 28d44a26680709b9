package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/cmd/internal/output"
	"github.com/hpart/hpart/training/evaluate"
	"github.com/hpart/hpart/training/fit"
)

func evaluateCommand() *cli.Command {
	return &cli.Command{
		Name:      "evaluate",
		Usage:     "score the model on families of programs held out of its training",
		ArgsUsage: "SWEEP...",
		Flags: []cli.Flag{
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
	report := c.String("report")
	if report != "" {
		if err := checkResultFile(c, report); err != nil {
			return err
		}
	}
	examples, err := readExamples(c.Args().Slice())
	if err != nil {
		return err
	}
	opts := evaluate.Options{
		Training: fit.Options{Seed: c.Uint64("seed")},
		Folds:    c.Int("folds"), Ablations: c.Bool("ablations"), Tuning: c.Bool("tuning"),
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
	result, err := evaluate.Run(examples, opts)
	if err != nil {
		return fmt.Errorf("%s: %w", strings.Join(c.Args().Slice(), ", "), err)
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
		return printJSON(c, result)
	}
	return printTable(c, evaluationTable(result))
}

func evaluationTable(r *evaluate.Result) []string {
	rows := []string{fmt.Sprintf("%d launches of %d programs, held out by %s in %d folds, on", r.Launches, r.Programs, r.HeldOut, r.Folds)}
	for _, machine := range r.Machines {
		rows = append(rows, "  "+machine)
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
	return append(rows, "",
		fmt.Sprintf("The oracle of half of the repeats scores %.3f on the other half.", r.OracleRepeat),
		fmt.Sprintf("Half of the predicted times are within a factor of %.2f.", r.TimeError))
}
