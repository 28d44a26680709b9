// Bench measures the cluster figures of docs/benchmarks.md. For each network that it
// needs it starts nodes with nodes.sh, and runs itself beside them.
//
//	make build/hpart
//	go run ./examples/cluster/bench [efficiency] [tunnel] [planner] [model] [tiles] [host]
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"text/tabwriter"

	hpart "github.com/hpart/hpart/runtime"
)

var (
	script   = flag.String("nodes-script", "examples/cluster/nodes.sh", "the `path` of nodes.sh")
	rounds   = flag.Int("rounds", 3, "how often each thing is timed")
	threaded = flag.Bool("threaded", false, "give nodes.sh the flag -t")
	inside   = flag.String("inside", "", "for the program's own use")
)

// An experiment has a part that runs beside the nodes and returns rows, and a part
// that starts it and prints them.
type experiment struct {
	name    string
	measure func(split []float64) (rows any, err error)
	report  func() error
}

var experiments = []experiment{
	{"efficiency", measureEfficiency, reportEfficiency},
	{"tunnel", measureTunnel, reportTunnel},
	{"planner", measurePlanner, reportPlanner},
	{"model", measureModel, reportModel},
	{"tiles", measureTiles, reportTiles},
	{"host", measureHost, reportHost},
}

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	find := func(name string) int {
		return slices.IndexFunc(experiments, func(e experiment) bool { return e.name == name })
	}
	if i := find(*inside); i >= 0 {
		split, err := hpart.ParseSplit(flag.Arg(0))
		if err != nil {
			return err
		}
		rows, err := experiments[i].measure(split)
		if err != nil {
			return err
		}
		return json.NewEncoder(os.Stdout).Encode(rows)
	}
	if *rounds < 1 || slices.ContainsFunc(flag.Args(), func(name string) bool { return find(name) < 0 }) {
		return fmt.Errorf("usage: %s [-rounds N] [efficiency] [tunnel] [planner] [model] [tiles] [host]", os.Args[0])
	}
	for _, e := range experiments {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), e.name) {
			if err := e.report(); err != nil {
				return fmt.Errorf("%s: %w", e.name, err)
			}
		}
	}
	return nil
}

// A network is a cluster to start.
type network struct {
	name string
	// flags are for nodes.sh, and split has each node's percentage, unless the planner chooses.
	flags, split string
	peers        bool
	// shared says that transfers of different nodes cross one link.
	shared bool
}

// start runs an experiment on the network, and reads its rows.
func (n *network) start(experiment string, rows any) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	args := append(strings.Fields(n.flags), self, "-inside", experiment, "-rounds", fmt.Sprint(*rounds), n.split)
	args = slices.Insert(args, 0, "-o", "99") // links are measured with no tunnel, unless the flags say otherwise
	if *threaded {
		args = slices.Insert(args, 0, "-t")
	}
	command := exec.Command(*script, args...)
	command.Stderr = os.Stderr
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "HPART_") && !strings.HasPrefix(variable, "HPART_ENGINE=")
	})
	// A local core is compared with the nodes', so it runs the same code.
	command.Env = append(command.Env, "HPART_PROFILE=off", "HPART_CPU=opencl", fmt.Sprint("HPART_PEERS=", n.peers))
	output, err := command.Output()
	if err != nil {
		return fmt.Errorf("%s: %w", n.name, err)
	}
	return json.Unmarshal(output, rows)
}

// printTable prints lines, lined up at their tabs.
func printTable(title string, lines []string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprintf(table, "%s\n\n%s\n\n", title, strings.Join(lines, "\n")); err != nil {
		return err
	}
	return table.Flush()
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
