package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/cmd/internal/isolate"
	"github.com/hpart/hpart/cmd/internal/verify"
)

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name:      "verify",
		Usage:     "check that a launch gives one device's results under several splits",
		UsageText: "hpart verify FILE.cl --global X[,Y[,Z]] --arg NAME=VALUE... [flags]",
		Flags: slices.Concat(kernelFlags(), launchFlags(), []cli.Flag{
			devicesFlag(""),
			cpuFlag(""),
			&cli.Float64Flag{Name: "tolerance", Usage: "let floating-point numbers differ by the fraction `T`, or by T below 1",
				DefaultText: fmt.Sprint("0 between like devices, otherwise ", verify.DefaultTolerance)},
			jsonFlag(),
		}),
		Action: verifyLaunch,
	}
}

func verifyLaunch(c *cli.Context) error {
	options := verify.Options{Devices: c.String("devices")}
	if tolerance := c.Float64("tolerance"); !(0 <= tolerance && tolerance < 1) {
		return cmdline.Misusef("--tolerance is at least 0 and below 1, not %g", tolerance)
	} else if c.IsSet("tolerance") {
		options.Tolerance = &tolerance
	}
	compiled, err := compileKernel(c)
	if err != nil {
		return err
	}
	call, err := readLaunch(c, compiled.Program)
	if err != nil {
		return err
	}
	c.App.Writer, err = isolate.Stdout()
	if err != nil {
		return err
	}
	result, err := verify.Run(compiled.Program, call, options)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		err = printJSON(c, result)
	} else {
		err = printTrials(c, result)
	}
	if err != nil || result.OK {
		return err
	}
	return accuse(result)
}

func printTrials(c *cli.Context, result *verify.Result) error {
	rows := []string{"TRIAL\tSHARES\tRESULT"}
	for _, trial := range result.Trials {
		verdict := "same"
		if trial.Difference != nil {
			verdict = "differs"
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s", trial.Name, verify.FormatShares(trial.Shares), verdict))
	}
	switch {
	case !result.OK:
	case len(result.Trials) == 0:
		rows = []string{result.Kernel + " uses program-scope variables, so it always runs on one device: there is no split to check"}
	case !slices.ContainsFunc(result.Trials, verify.Trial.Split):
		rows = append(rows, fmt.Sprintf("%s ran on one device every time: %s", result.Kernel, result.Trials[0].Reason))
	case result.Tolerance == 0:
		rows = append(rows, result.Kernel+" gave exactly one device's results in every trial")
	default:
		rows = append(rows, fmt.Sprintf("%s gave one device's results in every trial, to within %g", result.Kernel, result.Tolerance))
	}
	return printTable(c, rows)
}

// accuse says what differs, and what most likely caused it.
func accuse(result *verify.Result) error {
	last := result.Trials[len(result.Trials)-1]
	lines := []error{fmt.Errorf("under %s, %v", last.Name, last.Difference)}
	for _, pragma := range result.Pragmas {
		lines = append(lines, errors.New(pragma.String()))
	}
	for _, driver := range result.Drivers {
		lines = append(lines, errors.New(driver.String()))
	}
	if advice, ok := adviceFor[result.Cause]; ok {
		lines = append(lines, errors.New(advice))
	}
	return errors.Join(lines...)
}

// adviceFor has what to say of the causes that name no culprit.
var adviceFor = map[verify.Cause]string{
	verify.Race: "two whole runs on one device differ too: the results depend on the order of " +
		"work-items, or on memory that was never set",
	verify.Devices: "the devices differ even when the launch is not split, and no third says which is right: if that is more " +
		"than rounding (see --tolerance), either a driver is at fault or the kernel's behaviour is undefined",
	verify.Split: "if that is more than rounding (see --tolerance), look for a race or an index outside " +
		"a buffer, as 'oclgrind --data-races' does; without either, this is a bug in hpart",
}
