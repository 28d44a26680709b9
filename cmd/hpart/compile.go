package main

import (
	"cmp"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/cmd/internal/depfile"
	"github.com/hpart/hpart/cmd/internal/output"
	"github.com/hpart/hpart/internal/launcher"
	"github.com/hpart/hpart/internal/toolchain"
	"github.com/hpart/hpart/model"
)

func compileCommand() *cli.Command {
	const category = "Dependencies, as in gcc:"
	return &cli.Command{
		Name:      "compile",
		Usage:     "write a launcher: a typed C or Go function for each kernel",
		UsageText: "hpart compile FILE.cl [-o DIR] [--lang c|go] [flags]",
		Flags: append(kernelFlags(),
			&cli.StringFlag{Name: "o", Aliases: []string{"output"}, Value: ".", Usage: "write the files into `DIR`"},
			&cli.StringFlag{Name: "lang", Value: "c", Usage: "write the launcher in `LANGUAGE`, c or go"},
			&cli.StringFlag{Name: "package", DefaultText: "that of the output folder, or main", Usage: "the Go package's `NAME`"},
			&cli.StringFlag{Name: "prefix", DefaultText: "the file's name", Usage: "start the launcher's names with `WORD`"},
			&cli.StringFlag{Name: "model", Usage: "embed the model in `FILE`"},
			&cli.StringFlag{Name: "native", Usage: "embed native code, built with $CC for the `TARGETS`, such as x86-64-v3,x86-64-v4"},
			&cli.BoolFlag{Name: "emit-cl", Usage: "also write FILE_hpart.cl, the source that devices build"},
			&cli.BoolFlag{Name: "MD", Aliases: []string{"MMD"}, Category: category, Usage: "list the files read in FILE_hpart.d"},
			&cli.StringFlag{Name: "MF", Category: category, Usage: "list them in `FILE`"},
			&cli.StringSliceFlag{Name: "MT", KeepSpace: true, Category: category, Usage: "name `TARGET` in the rule, and not the outputs"},
			&cli.StringSliceFlag{Name: "MQ", KeepSpace: true, Category: category, Usage: "likewise, with `TARGET` quoted for Make"},
			&cli.BoolFlag{Name: "MP", Category: category, Usage: "add an empty rule for each header"},
		),
		Action: writeLauncher,
	}
}

func writeLauncher(c *cli.Context) error {
	options, err := launcherOptions(c)
	if err != nil {
		return err
	}
	var targets []toolchain.Target
	if c.IsSet("native") {
		targets, err = toolchain.ParseTargets(c.String("native"))
		if err != nil {
			return cmdline.Misusef("--native: %w", err)
		}
	}
	compiled, err := compileKernel(c)
	if err != nil {
		return err
	}
	if len(compiled.Program.Kernels) == 0 {
		return fmt.Errorf("%s has no kernel to write a launcher for", c.Args().First())
	}
	if len(targets) > 0 {
		if err := embedObjects(compiled.Program, targets, c.App.ErrWriter); err != nil {
			return err
		}
	}
	generated, err := launcher.Write(compiled.Program, options)
	if err != nil {
		return err
	}
	var files []output.File
	for _, f := range generated {
		files = append(files, output.File{Path: filepath.Join(c.String("o"), f.Name), Parts: [][]byte{f.Data}})
	}
	inputs := compiled.Files
	if path := c.String("model"); path != "" {
		inputs = append(inputs, path)
	}
	if wantsDependencies(c) {
		rule, err := dependencies(c, files, inputs)
		if err != nil {
			return err
		}
		files = append(files, rule)
	}
	if err := output.Spare(files, inputs); err != nil {
		return err
	}
	return output.Update(files)
}

func launcherOptions(c *cli.Context) (options launcher.Options, err error) {
	options = launcher.Options{
		Language: launcher.Language(c.String("lang")),
		Package:  c.String("package"), Prefix: c.String("prefix"), Source: c.Bool("emit-cl"),
	}
	switch {
	case options.Language != launcher.C && options.Language != launcher.Go:
		return options, cmdline.Misusef("--lang is c or go, not %q", options.Language)
	case options.Language == launcher.C && options.Package != "":
		return options, cmdline.Misusef("--package needs --lang go")
	case !wantsDependencies(c) && slices.ContainsFunc([]string{"MT", "MQ", "MP"}, c.IsSet):
		return options, cmdline.Misusef("-MT, -MQ and -MP need -MD or -MF")
	case options.Language == launcher.Go && options.Package == "":
		options.Package = goPackage(c.String("o"))
	}
	if path := c.String("model"); path != "" {
		options.Model, err = os.ReadFile(path)
		if err == nil {
			_, err = model.Decode(path, options.Model)
		}
	}
	return options, err
}

// goPackage returns the package of the Go files that dir already has, or "".
func goPackage(dir string) string {
	found, _ := build.ImportDir(dir, 0) // a folder that is missing or empty gives no name
	return found.Name
}

func wantsDependencies(c *cli.Context) bool { return c.Bool("MD") || c.String("MF") != "" }

func dependencies(c *cli.Context, outputs []output.File, inputs []string) (output.File, error) {
	targets, names := c.StringSlice("MT"), c.StringSlice("MQ")
	if len(targets)+len(names) == 0 {
		for _, f := range outputs {
			names = append(names, f.Path)
		}
	}
	for _, name := range names {
		target, err := depfile.Escape(name)
		if err != nil {
			return output.File{}, err
		}
		targets = append(targets, target)
	}
	rule, err := depfile.Rule(targets, inputs, c.Bool("MP"))
	first := outputs[0].Path
	path := cmp.Or(c.String("MF"), strings.TrimSuffix(first, filepath.Ext(first))+".d")
	return output.File{Path: path, Parts: [][]byte{rule}}, err
}
