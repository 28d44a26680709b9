package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/cmd/internal/output"
	"github.com/hpart/hpart/internal/training/calibrate"
	"github.com/hpart/hpart/model"
	hpart "github.com/hpart/hpart/runtime"
)

func calibrateCommand() *cli.Command {
	return &cli.Command{
		Name:  "calibrate",
		Usage: "measure this machine's devices and links, so that the model fits it",
		Description: "Takes a few seconds; keep the machine otherwise idle. The rates go into this\n" +
			"machine's profile, which launchers already built read too.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write the profile to `FILE`, for HPART_PROFILE", DefaultText: "this machine's"},
			&cli.DurationFlag{Name: "budget", Usage: "spend about `TIME` on timing", DefaultText: "3s a device, 18s at most"},
			&cli.StringFlag{Name: "devices", Usage: "measure the devices in `LIST`: numbers, types or names"},
			&cli.BoolFlag{Name: "discrete", Usage: "treat every device as having memory of its own"},
			&cli.StringFlag{Name: "in-place", Usage: "exempt the devices in `LIST` from --discrete"},
			nodesFlag(""),
			cpuFlag(""),
			platformFlag(),
			jsonFlag(),
		},
		Action: calibrateMachine,
	}
}

func calibrateMachine(c *cli.Context) (err error) {
	switch {
	case c.Args().Present():
		return cmdline.Misusef("calibrate takes no operand, but got %q", c.Args().First())
	case c.IsSet("budget") && c.Duration("budget") <= 0:
		return cmdline.Misusef("--budget must be positive")
	}
	var named []output.File
	for _, flag := range []string{"output", "platform"} {
		if c.String(flag) != "" {
			named = append(named, output.File{Path: c.String(flag)})
		}
	}
	path := c.String("output")
	if path == "" {
		path, err = model.ProfilePath()
	}
	err = cmp.Or(err, checkInPlace(c), output.Check(named))
	if err != nil {
		return err
	}
	_, err = loadProfile(path)
	if errors.Is(err, model.ErrNewerProfile) {
		return err
	} else if err != nil {
		_, _ = fmt.Fprintf(c.App.ErrWriter, "warning: %s holds no usable profile, and will be replaced\n", path)
	}

	start := time.Now()
	// A damaged profile, or an outdated platform file, must not stand in the way of its own repair.
	if err := errors.Join(os.Setenv("HPART_PROFILE", "off"), os.Unsetenv("HPART_PLATFORM")); err != nil {
		return err
	}
	ctx, err := hpart.Open(hpart.Options{Devices: c.String("devices"), Discrete: c.Bool("discrete"), InPlace: c.String("in-place")})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ctx.Close()) }()
	var failed []error
	measured, err := calibrate.Run(ctx, calibrate.Options{
		Budget:   c.Duration("budget"),
		Progress: func(device string) { _, _ = fmt.Fprintln(c.App.ErrWriter, "measuring", device) },
		Failure:  func(err error) { failed = append(failed, err) },
	})
	if err != nil {
		return err
	}
	cluster, links, err := measureLinks(c, ctx)
	failed = append(failed, err)
	profile, err := addToProfile(path, measured, cluster)
	if err != nil {
		return err
	}
	failed = append(failed, writePlatform(c, ctx, profile))
	if seconds := time.Since(start).Seconds(); c.Bool("json") {
		err = printJSON(c, map[string]any{"profile": path, "seconds": seconds, "devices": measured, "cluster": profile.Cluster})
	} else {
		err = printTable(c, append(append(ratesTable(measured), links...), fmt.Sprintf("wrote %s after %.1f s", path, seconds)))
	}
	return errors.Join(append(failed, err)...)
}

// loadProfile returns an empty profile in place of one that is missing or unusable.
func loadProfile(path string) (*model.Profile, error) {
	profile, err := model.LoadProfile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return cmp.Or(profile, &model.Profile{}), err
}

// addToProfile reads the profile again under its lock, since another calibration may
// have ended during this one. cluster may be nil.
func addToProfile(path string, measured []model.Calibration, cluster *model.Cluster) (*model.Profile, error) {
	unlock, err := output.Lock(path)
	if err != nil {
		return nil, err
	}
	defer unlock()
	profile, err := loadProfile(path)
	if errors.Is(err, model.ErrNewerProfile) {
		return nil, err
	}
	for _, calibration := range measured {
		profile.Add(calibration)
	}
	if cluster != nil {
		profile.Cluster = profile.Cluster.With(cluster)
	}
	data, err := profile.Encode()
	if err != nil {
		return nil, err
	}
	return profile, output.Update([]output.File{{Path: path, Parts: [][]byte{data}}})
}

func ratesTable(devices []model.Calibration) []string {
	giga := func(rate float64) string {
		if rate == 0 {
			return "-"
		}
		return strconv.FormatFloat(rate/1e9, 'g', 6, 64) // a rate has three digits
	}
	rows := []string{"DEVICE\tLAUNCH\tGFLOP/S\tMEMORY GB/S\tPINNED UP, DOWN\tORDINARY UP, DOWN"}
	for _, d := range devices {
		r, name := d.Rates, d.Name
		if d.Native() {
			name += ", native"
		}
		rows = append(rows, fmt.Sprintf("%s\t%.0f us\t%s\t%s\t%s, %s\t%s, %s", name, r.Latency*1e6, giga(r.Flops), giga(r.Memory),
			giga(r.Pinned), giga(r.PinnedDown), giga(r.Ordinary), giga(r.OrdinaryDown)))
	}
	return rows
}
