// Hpart compiles OpenCL C kernels into launchers that split each call over the
// machine's devices, and runs, checks and measures them. Run "hpart --help" for
// its commands; docs/commands.md is the manual.
package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/cmd/internal/isolate"
	"github.com/hpart/hpart/internal/obstacle"
)

// commands lists the subcommands in the order in which help shows them.
func commands() []*cli.Command {
	return []*cli.Command{
		compileCommand(),
		runCommand(),
		execCommand(),
		verifyCommand(),
		explainCommand(),
		costCommand(),
		devicesCommand(),
		nodeCommand(),
		calibrateCommand(),
		sweepCommand(),
		trainCommand(),
		evaluateCommand(),
		benchCommand(),
		manualCommand(),
	}
}

func main() {
	app := &cli.App{
		Name:      "hpart",
		Usage:     "split OpenCL kernels over the devices of a machine",
		UsageText: "hpart COMMAND [FILE] [flags]",
		Version:   version(),
		Commands:  commands(),
		Writer:    os.Stdout,
		ErrWriter: os.Stderr,
	}
	args := os.Args[1:]
	// Go's runtime and the drivers can only abort when they run out.
	if err := obstacle.LowAddressSpace(); err != nil && !isolate.IsChild() {
		_, _ = fmt.Fprintln(app.ErrWriter, "hpart: warning:", err)
	}
	run := func() int { return cmdline.Run(app, args) }
	if len(args) == 0 || !runsUserKernels(args[0]) {
		os.Exit(run())
	}
	status, err := isolate.Run(run)
	if err != nil {
		status = cmdline.Report(app, "", err)
	}
	os.Exit(status)
}

func runsUserKernels(command string) bool { return command == "run" || command == "verify" }

// commit is set by the Makefile, since the go command may be told not to record it.
var commit string

// version names the release or commit that the program was built from.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && commit == "" {
		return info.Main.Version
	}
	return cmp.Or(commit, "unknown")
}
