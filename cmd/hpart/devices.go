package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/cmdline"
	"github.com/hpart/hpart/model"
	hpart "github.com/hpart/hpart/runtime"
)

func devicesCommand() *cli.Command {
	return &cli.Command{
		Name:   "devices",
		Usage:  "list the devices, with the numbers that --devices takes",
		Flags:  []cli.Flag{nodesFlag(""), cpuFlag(""), jsonFlag()},
		Action: listDevices,
	}
}

// nodesFlag sets HPART_NODES, which also reaches any worker process.
func nodesFlag(category string) cli.Flag {
	return &cli.StringFlag{Name: "nodes", Category: category,
		Usage:  "also use the devices of the machines in `LIST`, each as ssh://[user@]host[:port][/device]",
		Action: func(_ *cli.Context, list string) error { return os.Setenv("HPART_NODES", list) }}
}

// cpuFlag sets HPART_CPU, as nodesFlag does its variable.
func cpuFlag(category string) cli.Flag {
	return &cli.StringFlag{Name: "cpu", Category: category,
		Usage: "pin the CPU to the back end `NAME`: native or opencl, or auto for neither", DefaultText: "native where it can be had",
		Action: func(_ *cli.Context, name string) error {
			if _, err := hpart.ParseBackend(name); err != nil {
				return cmdline.Misusef("--cpu: %w", err)
			}
			return os.Setenv("HPART_CPU", name)
		}}
}

// A link is how data gets from the host's memory to a device.
type link struct {
	// Kind is "memory", "bus" or "network".
	Kind string `json:"kind"`
	// Up and Down are in bytes a second, and Overhead in seconds a transfer.
	// They are zero until the device is calibrated.
	Up       float64 `json:"up,omitempty"`
	Down     float64 `json:"down,omitempty"`
	Overhead float64 `json:"overhead,omitempty"`
}

type linkedDevice struct {
	hpart.Device
	Link link `json:"link"`
}

func linkOf(d hpart.Device, profile *model.Profile) link {
	if d.HostMemory {
		return link{Kind: "memory"}
	}
	l := link{Kind: "bus"}
	if d.Node != "" {
		l.Kind = "network"
	}
	if profile != nil && profile.Cluster.Link(d.Node) != nil {
		return networkLink(profile.Cluster.Link(d.Node))
	}
	id := model.Identity{Name: d.Name, Node: d.Node, Platform: d.Platform, Driver: d.Driver}
	if c := profile.Describe(id, model.Device{Type: model.DeviceType(d.Type), ComputeUnits: d.ComputeUnits}); !c.Recorded.IsZero() {
		l.Up = c.Rates.Pinned
		l.Down = cmp.Or(c.Rates.PinnedDown, c.Rates.Pinned)
		l.Overhead = c.Rates.Transfer
	}
	return l
}

func networkLink(measured *model.NodeLink) link {
	l := link{Kind: "network"}
	l.Up, l.Down, l.Overhead, _ = measured.Rates() // a profile has been checked
	return l
}

func (l link) String() string {
	switch {
	case l.Kind == "memory":
		return "host memory"
	case l.Up == 0:
		return l.Kind + " (not calibrated)"
	case l.Kind == "network":
		return fmt.Sprintf("network, %.1f MB/s up, %.1f down, %.0f us", l.Up/1e6, l.Down/1e6, l.Overhead*1e6)
	}
	return fmt.Sprintf("bus, %.1f GB/s up, %.1f down, %.0f us", l.Up/1e9, l.Down/1e9, l.Overhead*1e6)
}

func listDevices(c *cli.Context) error {
	if c.Args().Present() {
		return cmdline.Misusef("devices takes no operand, but got %q", c.Args().First())
	}
	found, err := hpart.Devices()
	if err != nil {
		return err
	}
	profile, err := model.FindProfile()
	if err != nil {
		if _, err := fmt.Fprintln(c.App.ErrWriter, "hpart: warning:", err); err != nil {
			return err
		}
	}
	notes := []string{}
	for _, problem := range hpart.DriverProblems() {
		notes = append(notes, problem.Error())
		if _, err := fmt.Fprintln(c.App.ErrWriter, "hpart: note:", problem); err != nil {
			return err
		}
	}
	devices := make([]linkedDevice, len(found))
	for i, d := range found {
		devices[i] = linkedDevice{d, linkOf(d, profile)}
	}
	if c.Bool("json") {
		return printJSON(c, map[string]any{"devices": devices, "notes": notes})
	}
	rows := []string{"#\tTYPE\tNAME\tNODE\tLINK\tPLATFORM\tBACK END\tUNITS\tMEMORY\tOPENCL C\tHAS"}
	for _, d := range devices {
		var has []string
		if d.Doubles {
			has = append(has, "doubles")
		}
		if d.Images {
			has = append(has, "images")
		}
		if d.Duplicate {
			d.Platform += " (duplicate)"
		}
		rows = append(rows, fmt.Sprintf("%d\t%s\t%s\t%s\t%v\t%s\t%s\t%d\t%s\t%d.%d\t%s", d.Number, d.Type,
			strings.TrimSuffix(d.Name, " on "+d.Node), cmp.Or(d.Node, "local"), d.Link, d.Platform, d.Backend,
			d.ComputeUnits, formatBytes(d.Memory), d.Language/100, d.Language/10%10, strings.Join(has, ", ")))
	}
	if i := slices.IndexFunc(found, func(d hpart.Device) bool { return d.NotNative != "" }); i >= 0 {
		rows = append(rows, "The CPU cannot build native code, since "+found[i].NotNative)
	}
	return printTable(c, rows)
}
