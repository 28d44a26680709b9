package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/cmdline"
)

// A benchSuite is a benchmark that "hpart bench NAME" runs in place of the one
// of single launches.
type benchSuite struct {
	// usage follows the suite's name in the command's help.
	usage string
	// takes names the flags of "hpart bench" that apply, besides --json and its own.
	takes []string
	// flags are its own. No other suite may have a namesake.
	flags []cli.Flag
	// run gets the operands after the suite's name. An interrupt cancels ctx.
	run func(ctx context.Context, c *cli.Context, operands []string) error
}

// benchSuites holds each suite under its name. The suite's file adds it, in init.
var benchSuites = map[string]benchSuite{}

// withSuites adds the suites' flags and descriptions to the bench command.
func withSuites(command *cli.Command) *cli.Command {
	command.Description += "\n\nA first operand can name another suite:"
	for _, name := range slices.Sorted(maps.Keys(benchSuites)) {
		command.Description += fmt.Sprintf("\n  %-11s %s", name, benchSuites[name].usage)
		command.Flags = append(command.Flags, benchSuites[name].flags...)
	}
	return command
}

// checkSuiteFlags refuses the flags that are not for the suite of that name, or,
// if there is none, for the benchmark of single launches.
func checkSuiteFlags(c *cli.Context, chosen string) error {
	suite, isSuite := benchSuites[chosen]
	for _, flag := range c.Command.Flags {
		name := flag.Names()[0]
		if !c.IsSet(name) || name == "json" || slices.Contains(suite.takes, name) || slices.Contains(suite.flags, flag) {
			continue
		}
		if isSuite {
			return cmdline.Misusef("--%s does not apply to the suite %s", name, chosen)
		}
		for owner, other := range benchSuites {
			if slices.Contains(other.flags, flag) {
				return cmdline.Misusef("--%s is for the suite %s", name, owner)
			}
		}
	}
	for _, name := range []string{"budget", "longest"} {
		if c.IsSet(name) && c.Duration(name) <= 0 {
			return cmdline.Misusef("--%s must be positive", name)
		}
	}
	return nil
}

// dispatchBench runs the suite that the first operand names, or else the
// benchmark of single launches.
func dispatchBench(c *cli.Context) error {
	if err := checkSuiteFlags(c, c.Args().First()); err != nil {
		return err
	}
	suite, ok := benchSuites[c.Args().First()]
	if !ok {
		return runBench(c)
	}
	ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM)
	defer stop()
	return suite.run(ctx, c, c.Args().Tail())
}

// A checkedResult is the result of a suite that checks what it times.
type checkedResult interface {
	fmt.Stringer
	// Failures describes the runs that failed or gave wrong results.
	Failures() []string
}

// finishSuite prints what a suite measured, also if it then failed.
func finishSuite(ctx context.Context, c *cli.Context, result checkedResult, err error) error {
	switch err := errors.Join(err, printBench(c, result)); {
	case err != nil:
		return err
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case len(result.Failures()) > 0:
		return errors.New("some runs failed or gave wrong results")
	}
	return nil
}

// printBench prints a suite's result as text, or with --json as JSON.
func printBench(c *cli.Context, result fmt.Stringer) error {
	if c.Bool("json") {
		return printJSON(c, result)
	}
	_, err := io.WriteString(c.App.Writer, result.String())
	return err
}

// benchProgress returns a function that prints a line of progress, with the time so far.
func benchProgress(c *cli.Context) func(text string) {
	start := time.Now()
	return func(text string) {
		_, _ = fmt.Fprintf(c.App.ErrWriter, "%5.1fs %s\n", time.Since(start).Seconds(), text)
	}
}

// benchList splits text at commas and spaces.
func benchList[T ~string](text string) []T {
	var names []T
	for _, name := range strings.Fields(strings.ReplaceAll(text, ",", " ")) {
		names = append(names, T(name))
	}
	return names
}
