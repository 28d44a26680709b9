package remote

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hpart/hpart/internal/engine"
)

// ErrNoEngine says that no installed driver called the nodes.
var ErrNoEngine = engine.ErrMissing

// Inherited returns the list of nodes that PoCL's own variables give, or "".
func Inherited() string {
	var entries []string
	for _, driver := range strings.Fields(os.Getenv("POCL_DEVICES")) {
		if driver == "remote" {
			entry, _, _ := strings.Cut(os.Getenv(parameters(len(entries))), "#")
			entries = append(entries, entry)
		}
	}
	return strings.Join(entries, ",")
}

func parameters(device int) string { return fmt.Sprintf("POCL_REMOTE%d_PARAMETERS", device) }

// nowhere is an address that fails to resolve without a query. A daemon that is
// told to find its peers there stays on its own.
const nowhere = "0.0.0.0.0"

// Start calls load, which must be the process's first use of OpenCL, with the
// environment set so that PoCL connects to the nodes. If one of them stops
// answering, it returns an error and load never does.
func Start(nodes []*Node, peers bool, load func()) error {
	err := start(nodes, peers, load)
	if err != nil {
		for _, n := range nodes {
			n.Lose("it was disconnected") // the client keeps its sockets: it may be in the middle of load
		}
	}
	return err
}

func start(nodes []*Node, peers bool, load func()) error {
	drivers := strings.Fields(cmp.Or(os.Getenv("POCL_DEVICES"), "pthread"))
	drivers = slices.DeleteFunc(drivers, func(driver string) bool { return driver == "remote" })
	variables, local := map[string]string{}, len(drivers)
	for _, n := range nodes {
		peer := nowhere
		if peers {
			peer = n.Host
		}
		for _, device := range n.Devices {
			variables[parameters(len(drivers)-local)] = fmt.Sprintf("127.0.0.1:%d/%d#%s", n.localPort(), device, peer)
			drivers = append(drivers, "remote")
		}
	}
	variables["POCL_DEVICES"] = strings.Join(drivers, " ")

	library, err := findEngine()
	if err != nil {
		return err
	}
	if library != "" {
		dir, err := os.MkdirTemp("", "hpart-vendors-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }() // the loader has read it
		if err := engine.WriteVendors(dir, library); err != nil {
			return err
		}
		variables["OCL_ICD_VENDORS"] = dir
	}
	for name, value := range variables {
		defer restorer(name)()
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return await(nodes, peers, load)
}

// restorer returns a function that puts a variable back, for child processes.
func restorer(name string) func() {
	value, set := os.LookupEnv(name)
	if !set {
		return func() { _ = os.Unsetenv(name) } // fails only for a bad name
	}
	return func() { _ = os.Setenv(name, value) }
}

// findEngine returns the path of the engine's library, or "" to make do with the
// installed drivers.
func findEngine() (string, error) {
	given := os.Getenv(engine.Variable) != ""
	if !given && Inherited() != "" {
		return "", nil
	}
	var library string
	dir, err := engine.Dir()
	if err == nil {
		library, err = engine.Library(dir)
	}
	if err != nil && given {
		return "", fmt.Errorf("%s: %w", engine.Variable, err)
	}
	return library, nil
}

// Tick is how often silence is counted. Counting, unlike reading a clock, blames
// no node for the time that this process was stopped.
const Tick = 100 * time.Millisecond

// await runs load, and returns an error if a node is lost meanwhile or leaves a request unanswered.
func await(nodes []*Node, peers bool, load func()) error {
	done := make(chan struct{})
	go func() {
		defer close(done)
		asLoader(load)
		for _, n := range nodes {
			n.started.Store(true)
		}
	}()
	ticker := time.NewTicker(Tick)
	defer ticker.Stop()
	var silence time.Duration
	for seen := int64(0); ; {
		select {
		case <-done:
			return nil
		case <-ticker.C:
		}
		for _, n := range nodes {
			if err := n.Err(); err != nil {
				return err
			}
		}
		n := Last(nodes)
		if n == nil || n.answered.Load() > n.asked.Load() || n.asked.Load() != seen {
			silence = 0
			if n != nil {
				seen = n.asked.Load()
			}
			continue
		}
		// A daemon starts its own drivers for its first caller.
		silence += Tick
		if silence >= 2*n.Timeout {
			hint := "is it pocld 6.0?"
			if peers {
				hint = "is it pocld 6.0, and can it reach the other nodes?"
			}
			return fmt.Errorf("node %s did not answer for %v: %s", n.Name(), silence, hint)
		}
	}
}

// Last returns the node to which PoCL spoke last, or nil if it spoke to none.
func Last(nodes []*Node) (last *Node) {
	latest := int64(0)
	for _, n := range nodes {
		if asked := n.asked.Load(); asked > latest {
			last, latest = n, asked
		}
	}
	return last
}
