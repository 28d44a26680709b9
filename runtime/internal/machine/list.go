package machine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hpart/hpart/internal/env"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
	"github.com/hpart/hpart/runtime/internal/drivers"
)

// A Description is a device as users see it.
type Description struct {
	// Listed is what its driver says, and Number its place among the process's devices.
	Listed *opencl.DeviceInfo
	Number int
	// Name ends in " on " and the Node, if there is one.
	Name, Node, Type string
	// Native says that it runs native code where a kernel has any. NotNative says what this
	// machine's CPU lacks for building that.
	Native    bool
	NotNative string
	// ComputeUnits and HostMemory are those that the context uses.
	ComputeUnits int
	HostMemory   bool
	// Duplicate says that another platform lists the same hardware, and is preferred.
	Duplicate bool
}

// List describes the process's devices.
func List() ([]Description, error) {
	infos, err := drivers.List()
	if err != nil {
		return nil, err
	}
	var pin Pin
	_ = env.Fill(&pin, "HPART_CPU", ParsePin) // opening a context reports a wrong one
	builder := native.NewBuilder("")
	all := make([]Description, len(infos))
	for i, info := range infos {
		d := &all[i]
		*d = Description{
			Listed: info, Number: i, Name: info.Name, Node: info.Node(), Type: info.Type,
			ComputeUnits: info.ComputeUnits, HostMemory: device.MayShareMemory(info),
			Duplicate: slices.ContainsFunc(infos, info.Repeats),
		}
		if d.Node != "" {
			d.Name += " on " + d.Node
		}
		d.Native, d.NotNative = usualBackend(info, pin, builder)
	}
	return all, nil
}

// matches reports whether one entry of a list of devices names d.
func (d *Description) matches(entry string) bool {
	if number, err := strconv.Atoi(entry); err == nil {
		return number == d.Number
	}
	entry = strings.ToLower(entry)
	switch entry {
	case "cpu", "gpu", "accelerator":
		return entry == d.Type
	case "local", "remote":
		return (entry == "local") == (d.Node == "")
	case "":
		return false
	}
	// A node's name counts only whole: node1 is not a part of node10.
	name := strings.TrimSuffix(d.Name, " on "+d.Node)
	return entry == "all" || strings.EqualFold(entry, d.Node) || strings.EqualFold(entry, d.Name) || strings.Contains(strings.ToLower(name), entry)
}

// Pick returns the positions in devices that a list names, in the list's order.
// A number takes one device: the first not yet taken, or failing that the same
// again. A type or a name takes all that are not yet taken.
func Pick(devices []Description, list string) (picked []int, err error) {
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		var all, fresh []int
		for i := range devices {
			if !devices[i].matches(entry) {
				continue
			}
			all = append(all, i)
			if !slices.Contains(picked, i) {
				fresh = append(fresh, i)
			}
		}
		if len(all) == 0 {
			return nil, noMatch(devices, entry)
		}
		if _, err := strconv.Atoi(entry); err == nil {
			fresh = append(fresh, all[0])[:1]
		}
		picked = append(picked, fresh...)
	}
	return picked, nil
}

func noMatch(devices []Description, entry string) error {
	names := make([]string, len(devices))
	for i, d := range devices {
		names[i] = fmt.Sprintf("%d (%s, %s)", d.Number, d.Type, d.Name)
	}
	return fmt.Errorf("no device matches %q; the devices are %s", entry, strings.Join(names, ", "))
}

// withoutDuplicates drops from the devices that a list has picked those that are the same
// hardware as another of them, unless the list gives their numbers.
func withoutDuplicates(picked []int, list string, all []Description) []int {
	var numbered []int
	for entry := range strings.SplitSeq(list, ",") {
		if number, err := strconv.Atoi(strings.TrimSpace(entry)); err == nil {
			numbered = append(numbered, number)
		}
	}
	return slices.DeleteFunc(slices.Clone(picked), func(d int) bool {
		repeats := func(other int) bool { return all[d].Listed.Repeats(all[other].Listed) }
		return !slices.Contains(numbered, d) && slices.ContainsFunc(picked, repeats)
	})
}
