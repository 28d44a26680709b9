package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/cmd/internal/dropin/summary"
	"github.com/hpart/hpart/cmd/internal/supervise"
	"github.com/hpart/hpart/internal/icd"
	"github.com/hpart/hpart/internal/wholefile"
)

func execCommand() *cli.Command {
	return &cli.Command{
		Name:      "exec",
		Usage:     "run an unmodified OpenCL program on all the devices",
		ArgsUsage: cmdline.ProgramOperands,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "summary", Usage: "write to `FILE`, as JSON, how each kernel ran and why"},
			cpuFlag(""),
		},
		Action: execProgram,
	}
}

func execProgram(c *cli.Context) error {
	if !c.Args().Present() {
		return cmdline.Misusef("exec needs a program to run")
	}
	if c.IsSet("summary") {
		if err := wholefile.Check(c.String("summary")); err != nil {
			return err
		}
	}
	shim, err := findShim()
	if err != nil {
		return err
	}
	ending, err := runUnder(c, shim)
	if err != nil {
		return err
	}
	ending.Repeat()
	return nil
}

// runUnder runs the program with the shim for its only driver, and reports on it.
func runUnder(c *cli.Context, shim string) (supervise.Ending, error) {
	folder, err := os.MkdirTemp("", "hpart-exec-")
	if err == nil {
		folder, err = filepath.Abs(folder) // the program may change its folder
	}
	if err != nil {
		return supervise.Ending{}, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	terminal := term.IsTerminal(int(os.Stderr.Fd()))
	settings := append(icd.Redirect(shim),
		summary.FolderVariable+"="+folder,
		fmt.Sprint(summary.DetailVariable, "=", terminal || c.IsSet("summary")))
	ending, err := supervise.Run(c.Args().Slice(), settings)
	if err != nil {
		cmdline.Report(c.App, "", err)
		return ending, nil
	}

	total, processes, err := summary.Collect(folder)
	if err != nil {
		return ending, err
	}
	if c.IsSet("summary") {
		err = total.Save(c.String("summary"))
	}
	text := total.PassedText()
	switch {
	case terminal && processes.All == 0:
		text = "hpart: the program did not use OpenCL, or not through an ICD loader\n"
	case terminal:
		text = total.Text()
	}
	if processes.Unfinished > 0 && (terminal || c.IsSet("summary")) {
		text += fmt.Sprintf("hpart: warning: %d of %d processes have not called exit, so the summary may lack their last launches\n",
			processes.Unfinished, processes.All)
	}
	_, _ = fmt.Fprint(c.App.ErrWriter, text) // a closed stream must not change the program's status
	return ending, err
}

// findShim looks beside the command, as in the build folder, and where it is installed.
func findShim() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	beside := filepath.Join(filepath.Dir(self), icd.Shim)
	installed := filepath.Join(filepath.Dir(self), "..", "lib", icd.Shim)
	for _, path := range []string{beside, installed} {
		if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
			continue
		}
		if strings.Contains(path, ":") {
			return "", fmt.Errorf("OpenCL loaders cannot be given %s, since it has a colon", path)
		}
		return path, nil
	}
	return "", fmt.Errorf("neither %s nor %s exists; make builds it, and make install installs it", beside, installed)
}
