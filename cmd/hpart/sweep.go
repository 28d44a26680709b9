package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/sweep"
	"github.com/hpart/hpart/model"
)

// defaultSynthetic is how many generated kernels follow the built-in programs.
const defaultSynthetic = 1000

func sweepCommand() *cli.Command {
	return &cli.Command{
		Name:      "sweep",
		Usage:     "measure programs at every split, for training",
		ArgsUsage: "[PROGRAM|FAMILY|builtin|FILE.workload|FILE.cl|FOLDER]...",
		Description: "Appends a row to the output for each size and kind of memory, leaving out\n" +
			"those that it already has. With no argument it measures the built-in programs,\n" +
			"then generated kernels. Keep the machine otherwise idle.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Value: "sweep.jsonl", Usage: "append to `FILE`"},
			&cli.DurationFlag{Name: "budget", Usage: "stop after `TIME`, such as 5m", DefaultText: "no limit"},
			&cli.IntFlag{Name: "sizes", Usage: "measure only the `N` smallest sizes of each program", DefaultText: "all"},
			&cli.IntFlag{Name: "synthetic", Usage: "then measure `N` generated kernels",
				DefaultText: fmt.Sprintf("%d, or 0 if programs are named", defaultSynthetic)},
			&cli.Uint64Flag{Name: "seed", Value: 1, Usage: "generate kernels from seed `N`"},
			&cli.DurationFlag{Name: "longest", Usage: "leave out launches that should take more than `TIME` at best", DefaultText: "2s"},
			&cli.DurationFlag{Name: "timeout", Usage: "take a call for hung after `TIME`", DefaultText: "20s"},
			&cli.StringFlag{Name: "devices", Usage: "use the devices in `LIST`: numbers, types or names"},
			&cli.BoolFlag{Name: "discrete", Usage: "treat every device as having memory of its own"},
			&cli.StringFlag{Name: "in-place", Usage: "exempt the devices in `LIST` from --discrete"},
			cpuFlag(""),
			&cli.BoolFlag{Name: "list", Usage: "list the programs and measure nothing"},
			&cli.BoolFlag{Name: "worker", Hidden: true},
			jsonFlag(),
		},
		Action: runSweep,
	}
}

func runSweep(c *cli.Context) error {
	if c.Bool("worker") {
		return sweep.Serve(os.Stdin, os.Stdout)
	}
	if c.Bool("list") {
		return listPrograms(c)
	}
	options, err := sweepOptions(c)
	if err != nil {
		return err
	}
	meter := newSweepMeter(c.App.ErrWriter)
	options.Progress = meter.show
	options.Notice = meter.notice
	ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM)
	defer stop()
	summary, err := sweep.Run(ctx, options)
	meter.clear()
	if err != nil {
		return err
	}
	if c.Bool("json") {
		err = printJSON(c, summary)
	} else {
		_, err = io.WriteString(c.App.Writer, sweepSummary(options.Output, summary))
	}
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted; the same command resumes the sweep")
	case summary.Failed > 0:
		return fmt.Errorf("%d launches failed; their rows in %s say why, and training leaves them out", summary.Failed, options.Output)
	}
	return err
}

func sweepOptions(c *cli.Context) (sweep.Options, error) {
	self, err := os.Executable()
	o := sweep.Options{
		Output: c.String("output"), Build: c.App.Version,
		Worker:   func() *exec.Cmd { return exec.Command(self, "sweep", "--worker") },
		Programs: c.Args().Slice(), Sizes: c.Int("sizes"), Synthetic: c.Int("synthetic"), Seed: c.Uint64("seed"),
		Budget: c.Duration("budget"), Longest: c.Duration("longest"), Timeout: c.Duration("timeout"),
		Devices: c.String("devices"), Discrete: c.Bool("discrete"), InPlace: c.String("in-place"),
	}
	if !c.IsSet("synthetic") && len(o.Programs) == 0 {
		o.Synthetic = defaultSynthetic
	}
	for _, name := range []string{"budget", "longest", "timeout"} {
		if c.IsSet(name) && c.Duration(name) <= 0 {
			return o, cmdline.Misusef("--%s must be positive", name)
		}
	}
	switch {
	case c.IsSet("sizes") && o.Sizes < 1:
		return o, cmdline.Misusef("--sizes must be positive")
	case o.Synthetic < 0 || o.Synthetic > 100000:
		return o, cmdline.Misusef("--synthetic must be from 0 to 100000")
	}
	return o, cmp.Or(err, checkInPlace(c))
}

func sweepSummary(path string, s sweep.Summary) string {
	text := fmt.Sprintf("%s: measured %d launches on %s\n", path, s.Measured, s.Machine.ID())
	for _, part := range []struct {
		count int
		what  string
	}{
		{s.Synthetic, "of them are of generated kernels"},
		{s.Earlier, "were in the file already"},
		{s.Salvaged, "were cut off, and have rows with the times taken until then"},
		{s.TooLong, "would take too long here; --longest raises the limit"},
		{s.Unreached, "of the programs' launches remain; the same command goes on with them"},
	} {
		if part.count > 0 {
			text += fmt.Sprintf("  %d %s\n", part.count, part.what)
		}
	}
	if slices.ContainsFunc(s.Machine.Devices, func(d sweepfile.Device) bool { return d.Rates == model.Rates{} }) {
		text += "  a device is not calibrated; after `hpart calibrate`, sweeps teach the model about other machines too\n"
	}
	if len(s.Machine.Devices) == 1 {
		text += "  with one device there are no splits to compare\n"
	}
	return text
}

func listPrograms(c *cli.Context) error {
	programs, err := sweep.List(c.Args().Slice())
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return printJSON(c, map[string]any{"programs": programs})
	}
	table := tabwriter.NewWriter(c.App.Writer, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "PROGRAM\tFAMILY\tBOUND\tSIZES")
	for _, p := range programs {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%d from %d to %d\n", p.Name, p.Family, p.Bound, len(p.Sizes), p.Sizes[0], p.Sizes[len(p.Sizes)-1])
	}
	return table.Flush()
}

// A sweepMeter shows progress: as a bar on a terminal, and elsewhere as a line
// every few seconds. A sweep goes on whether or not these can be written.
type sweepMeter struct {
	out   io.Writer
	bar   *progressbar.ProgressBar
	shown time.Time
}

func newSweepMeter(out io.Writer) *sweepMeter {
	m := &sweepMeter{out: out, shown: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		m.bar = progressbar.NewOptions(100, progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(20),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	}
	return m
}

func (m *sweepMeter) show(p sweep.Progress) {
	text, percent := p.Doing, min(int(100*p.Done), 99)
	if p.Left > 0 {
		text = fmt.Sprintf("%v left, %s", p.Left.Round(time.Second), text)
	}
	if m.bar != nil {
		m.bar.Describe(text)
		_ = m.bar.Set(percent)
	} else if time.Since(m.shown) > 10*time.Second {
		m.shown = time.Now()
		_, _ = fmt.Fprintf(m.out, "%2d%% %s\n", percent, text)
	}
}

func (m *sweepMeter) notice(text string) {
	m.clear()
	_, _ = fmt.Fprintln(m.out, "warning:", text)
}

func (m *sweepMeter) clear() {
	if m.bar != nil {
		_ = m.bar.Clear()
	}
}
