package cmdline

import (
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

func TestArrange(t *testing.T) {
	command := &cli.Command{Name: "c", Flags: []cli.Flag{
		&cli.StringSliceFlag{Name: "D"}, &cli.StringSliceFlag{Name: "I"}, &cli.StringSliceFlag{Name: BuildOption},
		&cli.StringFlag{Name: "o", Aliases: []string{"output"}}, &cli.StringFlag{Name: "MF"},
		&cli.BoolFlag{Name: "MD"}, &cli.BoolFlag{Name: "json"},
		&cli.DurationFlag{Name: "time"}, &cli.IntFlag{Name: "n"}, &cli.Uint64Flag{Name: "seed"}, &cli.Float64Flag{Name: "f"},
	}}
	for line, want := range map[string]string{
		"k.cl -DX=1,2 -D Y":            "c --D=X=1,2 --D=Y -- k.cl",
		"--json k.cl -Idir=x":          "c --json=true --I=dir=x -- k.cl",
		"-cl-std=CL2.0 a -MD b -MFdep": "c --build-option=-cl-std=CL2.0 --MD=true --MF=dep -- a b",
		"-o -dash --output=x -":        "c --o=-dash --output=x -- -",
		"--json=false -- -DX --json":   "c --json=false -- -DX --json",
		"--time 60 --n 1K --json=off":  "c --time=1m0s --n=1024 --json=false --",
		"--seed 1e19 --f 0.1%":         "c --seed=10000000000000000000 --f=0.001 --",
		"--time soon":                  `--time: "soon" is not a time such as 20us, 5s or 2m`,
		"--seed -1":                    "--seed: -1 is not from 0 to 2^64-1",
		"k.cl --help":                  "c --help",
		"k.cl -UX":                     "unknown flag -UX",
		"k.cl -o":                      "-o needs a value",
	} {
		args, err := arrange(command, strings.Fields(line))
		got := strings.Join(args, " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
