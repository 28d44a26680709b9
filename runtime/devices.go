package hpart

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

// ErrNoDevice is wrapped by the error for a machine that has no OpenCL device, and
// cannot or may not run native code.
var ErrNoDevice = drivers.ErrNoDevice

// A Device describes an OpenCL device, or the CPU if no driver lists that.
type Device struct {
	// Number selects the device in Options.Devices.
	Number int `json:"number"`
	// Name ends in " on " and the Node, if there is one.
	Name string `json:"name"`
	// Node is the machine that has it, as Options.Nodes names it, or "" for this one.
	Node     string `json:"node,omitempty"`
	Platform string `json:"platform"`
	// Type is "cpu", "gpu" or "accelerator".
	Type   string `json:"type"`
	Driver string `json:"driver"`
	// Backend is how it runs kernels. A CPU that has a driver may use that for some launches.
	Backend Backend `json:"backend"`
	// NotNative says what this machine's CPU lacks for building native code, if anything.
	NotNative string `json:"not_native,omitempty"`
	// Language is the newest OpenCL C that it builds, such as 120.
	Language     int `json:"language"`
	ComputeUnits int `json:"compute_units"`
	ClockMHz     int `json:"clock_mhz"`
	// Memory, MaxAllocation and LocalMemory are in bytes.
	Memory        int64 `json:"memory"`
	MaxAllocation int64 `json:"max_allocation"`
	LocalMemory   int64 `json:"local_memory"`
	MaxWorkGroup  int   `json:"max_work_group"`
	// HostMemory says that it works on the host's memory in place.
	HostMemory bool `json:"host_memory"`
	Images     bool `json:"images"`
	Doubles    bool `json:"doubles"`
	// Duplicate says that another platform lists the same hardware, and is preferred. A
	// list of devices that takes both leaves this one out, unless it gives its number.
	Duplicate bool `json:"duplicate,omitempty"`
}

// Devices lists the devices of all OpenCL platforms, and after them those of the
// process's nodes: the ones in HPART_NODES, unless a context has named others.
// If no driver lists this machine's CPU, it comes last.
func Devices() ([]Device, error) {
	infos, err := drivers.List()
	if err != nil {
		return nil, err
	}
	var pinned Backend
	_ = env.Fill(&pinned, "HPART_CPU", ParseBackend) // Open reports a wrong one
	builder := native.NewBuilder("")
	devices := make([]Device, len(infos))
	for i, info := range infos {
		devices[i] = describe(i, info)
		devices[i].Backend, devices[i].NotNative = usualBackend(info, pinned, builder)
		devices[i].Duplicate = slices.ContainsFunc(infos, info.Repeats)
	}
	return devices, nil
}

func describe(number int, d *opencl.DeviceInfo) Device {
	name := d.Name
	if d.Node() != "" {
		name += " on " + d.Node()
	}
	return Device{
		Number: number, Name: name, Node: d.Node(), Platform: d.Platform, Type: d.Type, Driver: d.Driver, Language: d.Language,
		ComputeUnits: d.ComputeUnits, ClockMHz: d.ClockMHz,
		Memory: d.Memory, MaxAllocation: d.MaxAllocation, LocalMemory: d.LocalMemory, MaxWorkGroup: int(d.MaxGroup),
		HostMemory: device.MayShareMemory(d), Images: d.Images, Doubles: d.Has("cl_khr_fp64"),
	}
}

// matches reports whether one entry of a list of devices names d.
func (d *Device) matches(entry string) bool {
	if number, err := strconv.Atoi(entry); err == nil {
		return number == d.Number
	}
	switch entry = strings.ToLower(entry); entry {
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

// pick returns the positions in devices that a list names, in the list's order.
// A number takes one device: the first not yet taken, or failing that the same
// again. A type or a name takes all that are not yet taken.
func pick(devices []Device, list string) (picked []int, err error) {
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		var all, fresh []int
		for i := range devices {
			if devices[i].matches(entry) {
				if all = append(all, i); !slices.Contains(picked, i) {
					fresh = append(fresh, i)
				}
			}
		}
		if len(all) == 0 {
			names := make([]string, len(devices))
			for i, d := range devices {
				names[i] = fmt.Sprintf("%d (%s, %s)", d.Number, d.Type, d.Name)
			}
			return nil, fmt.Errorf("no device matches %q; the devices are %s", entry, strings.Join(names, ", "))
		}
		if _, err := strconv.Atoi(entry); err == nil {
			fresh = append(fresh, all[0])[:1]
		}
		picked = append(picked, fresh...)
	}
	return picked, nil
}

// withoutDuplicates drops from the devices that a list has picked those that are the same
// hardware as another of them, unless the list gives their numbers.
func withoutDuplicates(picked []int, list string, infos []*opencl.DeviceInfo) []int {
	var numbered []int
	for entry := range strings.SplitSeq(list, ",") {
		if number, err := strconv.Atoi(strings.TrimSpace(entry)); err == nil {
			numbered = append(numbered, number)
		}
	}
	return slices.DeleteFunc(slices.Clone(picked), func(d int) bool {
		repeats := func(other int) bool { return infos[d].Repeats(infos[other]) }
		return !slices.Contains(numbered, d) && slices.ContainsFunc(picked, repeats)
	})
}
