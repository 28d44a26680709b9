package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/internal/explain"
	"github.com/hpart/hpart/model"
	hpart "github.com/hpart/hpart/runtime"
)

func explainCommand() *cli.Command {
	dump := &cli.StringFlag{Name: "dump", Usage: "print only the program as it is after `PASS`: " + strings.Join(compiler.Passes(), ", ")}
	return &cli.Command{
		Name:      "explain",
		Usage:     "show whether and how each kernel can be split, and what it costs",
		ArgsUsage: "FILE.cl",
		Flags:     slices.Concat(kernelFlags(), launchFlags(), []cli.Flag{cpuFlag(""), jsonFlag(), dump}),
		Action:    explainKernels,
	}
}

func explainKernels(c *cli.Context) error {
	result, err := compileKernel(c)
	if err != nil || c.String("dump") != "" {
		return err
	}
	program, kernels := result.Program, result.Program.Kernels
	var bound *region.Launch
	var contents features.Contents
	if c.IsSet("global") || c.IsSet("arg") {
		call, err := readLaunch(c, program)
		if err != nil {
			return err
		}
		kernels = []*artifact.Kernel{call.Kernel}
		bound = call.RegionWithContents()
		contents = func(param int, offset, size int64) []byte { return call.Args[param].Data[offset:][:size] }
	} else if name := c.String("kernel"); name != "" {
		kernels = []*artifact.Kernel{program.Kernel(name)}
		if kernels[0] == nil {
			return fmt.Errorf("%s has no kernel named %s", program.Name, name)
		}
	}
	report := explain.Report{Kernels: []explain.Kernel{}, Assumptions: program.Assumptions, Branches: explain.Branches(program)}
	for _, k := range kernels {
		account, err := explain.Explain(k, bound)
		if err != nil {
			return err
		}
		if bound != nil {
			if err := predict(&account, k, bound, contents); err != nil {
				return err
			}
		}
		report.Kernels = append(report.Kernels, account)
	}
	if c.Bool("json") {
		return printJSON(c, report)
	}
	_, err = io.WriteString(c.App.Writer, report.Text())
	return err
}

// predict adds the model's times on this machine's devices. A machine without
// OpenCL gets the rest of the account.
func predict(account *explain.Kernel, k *artifact.Kernel, launch *region.Launch, contents features.Contents) error {
	ctx, err := hpart.Open(hpart.Options{})
	if errors.Is(err, hpart.ErrNoDevice) {
		return nil
	} else if err != nil {
		return err
	}
	found := ctx.ModelDevices()
	if err := ctx.Close(); err != nil {
		return err
	}
	m, err := model.Find("", nil)
	if err != nil {
		return err
	}
	var devices []model.Device
	for _, d := range found {
		account.Devices = append(account.Devices, d.Name)
		devices = append(devices, d.Device)
		if d.Doubt != "" {
			account.Doubts = append(account.Doubts, d.Name+" is "+d.Doubt)
		}
	}
	account.Predictions = explain.Predict(k, launch, contents, account.Splittable, m, devices)
	return nil
}
