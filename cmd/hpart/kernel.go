package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/compiler"
)

// kernelFlags are the flags of every command that reads a kernel.
func kernelFlags() []cli.Flag {
	const category = "Reading the kernel:"
	macros := new(compiler.Options)
	return []cli.Flag{
		&cli.GenericFlag{Name: "D", Category: category, Value: &macroFlag{macros, true},
			Usage: "define a macro, as `NAME[=VALUE]`"},
		&cli.GenericFlag{Name: "U", Category: category, Value: &macroFlag{macros, false},
			Usage: "undefine the macro `NAME`"},
		&cli.StringSliceFlag{Name: "I", Category: category, KeepSpace: true,
			Usage: "look for included files in `DIR`"},
		&cli.StringSliceFlag{Name: cmdline.BuildOption, Category: category,
			Usage: "an OpenCL build `OPTION`; -g, -O3 and those that start with -cl- may also stand alone"},
	}
}

// A macroFlag collects -D or -U. Of the two, the later one for a name wins.
type macroFlag struct {
	options *compiler.Options
	define  bool
}

func (f *macroFlag) String() string { return "" }

func (f *macroFlag) Set(text string) error {
	if f.define {
		name := text[:strings.IndexAny(text+"=", "=(")]
		f.options.Undefines = slices.DeleteFunc(f.options.Undefines, func(u string) bool { return u == name })
		f.options.Defines = append(f.options.Defines, text)
	} else {
		f.options.Undefines = append(f.options.Undefines, text)
	}
	return nil
}

// compileKernel compiles the command's one operand under kernelFlags, and
// prints the warnings.
func compileKernel(c *cli.Context) (*compiler.Result, error) {
	if c.NArg() != 1 {
		return nil, cmdline.Misusef("%s takes one OpenCL C file, not %d", c.Command.Name, c.NArg())
	}
	options := *c.Generic("D").(*macroFlag).options
	options.IncludeDirs = c.StringSlice("I")
	options.BuildOptions = c.StringSlice(cmdline.BuildOption)
	options.Dump = c.String("dump")
	options.DumpTo = c.App.Writer
	result, err := compiler.Compile(c.Args().First(), options)
	if errors.As(err, new(compiler.Diagnostics)) {
		return nil, cmdline.Verbatim(err)
	}
	if err != nil {
		return nil, err
	}
	if len(result.Warnings) > 0 {
		_, err = fmt.Fprintln(c.App.ErrWriter, result.Warnings.Error())
	}
	return result, err
}
