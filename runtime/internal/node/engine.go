package node

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ErrNoEngine says that no installed driver called the nodes.
var ErrNoEngine = errors.New("nodes need PoCL-Remote 6.0: install conda-forge's pocl-remote=6.0 and pocl-cpu=6.0, " +
	"and set HPART_ENGINE to that environment's folder (see docs/cluster.md)")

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
		if err := writeVendors(dir, library); err != nil {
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
	given := os.Getenv("HPART_ENGINE")
	dir := given
	if cache, err := os.UserCacheDir(); err == nil && dir == "" && Inherited() == "" {
		dir = filepath.Join(cache, "hpart", "engine")
	}
	if dir == "" {
		return "", nil
	}
	for _, lib := range []string{"lib", "lib64"} {
		if _, err := os.Stat(filepath.Join(dir, lib, "pocl", "libpocl-devices-remote.so")); err == nil {
			return filepath.Abs(filepath.Join(dir, lib, "libpocl.so.2"))
		}
	}
	if given != "" {
		return "", fmt.Errorf("HPART_ENGINE: %s has no lib/pocl/libpocl-devices-remote.so; %w", given, ErrNoEngine)
	}
	return "", nil
}

// writeVendors lists in dir the installed drivers, with library in place of any
// other PoCL: two versions would share one name for their libraries.
func writeVendors(dir, library string) error {
	installed := cmp.Or(os.Getenv("OCL_ICD_VENDORS"), os.Getenv("OPENCL_VENDOR_PATH"), "/etc/OpenCL/vendors")
	files := []string{installed}
	if entries, err := os.ReadDir(installed); err == nil {
		files = nil
		for _, entry := range entries {
			files = append(files, filepath.Join(installed, entry.Name()))
		}
	}
	vendors := map[string][]byte{"pocl.icd": []byte(library + "\n")}
	for _, file := range files {
		if filepath.Ext(file) != ".icd" {
			continue
		}
		if text, err := os.ReadFile(file); err == nil && !strings.Contains(string(text), "libpocl") && vendors[filepath.Base(file)] == nil {
			vendors[filepath.Base(file)] = text
		}
	}
	for name, text := range vendors {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Tick is how often silence is counted. Counting, unlike reading a clock, blames
// no node for the time that this process was stopped.
const Tick = 100 * time.Millisecond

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
		if silence += Tick; silence >= 2*n.Timeout {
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
