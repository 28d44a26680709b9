// Package cmdline runs a urfave/cli application by the rules of a C compiler's
// command line: flags may follow file names, -DX=1 and -Idir need no space,
// commas never split a value, and misuse exits with status 2.
package cmdline

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

// The exit statuses.
const (
	Success = 0
	Failure = 1
	Misuse  = 2
)

type misuse struct{ error }

func (m misuse) Unwrap() error { return m.error }

// Misusef returns an error that blames the command line.
func Misusef(format string, args ...any) error {
	return misuse{fmt.Errorf(format, args...)}
}

type verbatim struct{ error }

func (v verbatim) Unwrap() error { return v.error }

// Verbatim marks an error that is printed without the program's name in front,
// because it already has the form that editors read.
func Verbatim(err error) error { return verbatim{err} }

// Run runs app, prints its error if it has one, and returns the exit status.
// The arguments do not include the program's name.
func Run(app *cli.App, args []string) int {
	prepare(app)
	var name string
	var err error
	if len(args) > 0 {
		if command := app.Command(args[0]); command != nil {
			name = command.Name
			args, err = arrange(command, args[1:])
		}
	}
	if err == nil {
		err = app.Run(append([]string{app.Name}, args...))
	}
	return Report(app, name, err)
}

// Report prints the error of a command, if there is one, and returns the exit status.
func Report(app *cli.App, command string, err error) int {
	var exit cli.ExitCoder // the library's own answer to "help nonsense"
	status := Failure
	message := fmt.Sprintf("%s: error: %v", app.Name, err)
	switch {
	case err == nil:
		return Success
	case errors.As(err, new(verbatim)):
		message = err.Error()
	case errors.As(err, new(misuse)), errors.As(err, &exit) && exit.ExitCode() == unknownTopic:
		status = Misuse
		message += fmt.Sprintf("\nRun '%s --help' for usage.", strings.TrimSpace(app.Name+" "+command))
	}
	_, _ = fmt.Fprintln(app.ErrWriter, message) // there is nowhere left to report a failure
	return status
}

const unknownTopic = 3

// prepare takes printing errors and exiting away from the library.
func prepare(app *cli.App) {
	app.DisableSliceFlagSeparator = true
	app.ExitErrHandler = func(*cli.Context, error) {}
	app.OnUsageError = usageError
	app.Action = func(c *cli.Context) error {
		if !c.Args().Present() {
			app.Writer = app.ErrWriter
			return errors.Join(cli.ShowAppHelp(c), Misusef("no command given"))
		}
		return Misusef("unknown command %q", c.Args().First())
	}
	for _, command := range app.Commands {
		command.OnUsageError = usageError
		command.HideHelpCommand = true // a file may be called "help"
		for _, flag := range command.Flags {
			if toggle, ok := flag.(*cli.BoolFlag); ok {
				toggle.DisableDefaultText = true
			}
		}
	}
}

func usageError(_ *cli.Context, err error, _ bool) error { return misuse{err} }
