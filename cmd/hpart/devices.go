package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	hpart "github.com/hpart/hpart/runtime"
)

func devicesCommand() *cli.Command {
	return &cli.Command{
		Name:   "devices",
		Usage:  "list the OpenCL devices, with the numbers that --devices takes",
		Flags:  []cli.Flag{jsonFlag()},
		Action: listDevices,
	}
}

func listDevices(c *cli.Context) error {
	if c.Args().Present() {
		return cmdline.Misusef("devices takes no operand, but got %q", c.Args().First())
	}
	devices, err := hpart.Devices()
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return printJSON(c, map[string]any{"devices": devices})
	}
	rows := []string{"#\tTYPE\tNAME\tPLATFORM\tUNITS\tMEMORY\tOPENCL C\tHAS"}
	for _, d := range devices {
		var has []string
		if d.HostMemory {
			has = append(has, "host memory")
		}
		if d.Doubles {
			has = append(has, "doubles")
		}
		if d.Images {
			has = append(has, "images")
		}
		rows = append(rows, fmt.Sprintf("%d\t%s\t%s\t%s\t%d\t%s\t%d.%d\t%s", d.Number, d.Type, d.Name, d.Platform,
			d.ComputeUnits, formatBytes(d.Memory), d.Language/100, d.Language/10%10, strings.Join(has, ", ")))
	}
	return printTable(c, rows)
}
