package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/cmd/internal/output"
	"github.com/hpart/hpart/model"
	hpart "github.com/hpart/hpart/runtime"
)

// measureLinks returns the links to the context's nodes, or nil if it has none, and
// lines that describe them.
func measureLinks(c *cli.Context, ctx *hpart.Context) (cluster *model.Cluster, lines []string, err error) {
	nodes := map[string]bool{}
	for _, d := range ctx.Devices() {
		if d.Node != "" {
			nodes[d.Node] = true
		}
	}
	if len(nodes) == 0 {
		return nil, nil, nil
	}
	_, _ = fmt.Fprintln(c.App.ErrWriter, "measuring the links") // progress only
	cluster, err = ctx.MeasureLinks(cmp.Or(c.Duration("budget"), time.Duration(min(2+2*len(nodes), 20))*time.Second))
	err = cmp.Or(err, cluster.Check())
	if err != nil {
		return nil, nil, err
	}
	for _, l := range cluster.Links {
		lines = append(lines, fmt.Sprintf("node %s: %v", l.Node, networkLink(&l)))
	}
	if cluster.Up > 0 {
		lines = append(lines, fmt.Sprintf("all nodes at once: %.1f MB/s up, %.1f down", cluster.Up/1e6, cluster.Down/1e6))
	}
	if cluster.Exchange > 0 {
		lines = append(lines, fmt.Sprintf("between peers: %.0f us for each halo", cluster.Exchange*1e6))
	}
	return cluster, lines, nil
}

func platformFlag() cli.Flag {
	return &cli.StringFlag{Name: "platform", Usage: "also write the devices and links to `FILE`, for 'hpart cost'"}
}

// writePlatform writes what the profile knows of the context's devices, if --platform asks.
func writePlatform(c *cli.Context, ctx *hpart.Context, profile *model.Profile) error {
	if c.String("platform") == "" {
		return nil
	}
	devices := ctx.ModelDevices()
	var numbers []int
	for i, d := range ctx.Devices() {
		devices[i] = profile.Describe(devices[i].Identity, devices[i].Device)
		numbers = append(numbers, d.Number)
	}
	platform, _, err := profile.Cluster.Platform(devices, numbers, ctx.Peers())
	if err != nil {
		return err
	}
	return output.Write([]output.File{{Path: c.String("platform"), Parts: [][]byte{[]byte(platform.String())}}})
}
