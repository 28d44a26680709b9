package hpart

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hpart/hpart/internal/env"
	"github.com/hpart/hpart/model/cost"
)

// platformVariable names a platform file. It can say what calibration cannot find out,
// such as which GPUs share a PCIe switch, or which nodes a rack.
const platformVariable = "HPART_PLATFORM"

// platform returns the context's devices and their links, and each device's name there.
func (e *engine) platform() (*cost.Platform, []string, error) {
	if c := &e.cluster; c.platform != nil {
		return c.platform, c.places, nil
	}
	var numbers []int
	for _, d := range e.described {
		numbers = append(numbers, d.Number)
	}
	measured, names, err := e.cluster.measured.Platform(e.profile.devices, numbers, e.cluster.peers)
	if err != nil {
		return nil, nil, err
	}
	path, err := env.File(platformVariable)
	if err != nil || path == "" {
		return measured, names, err
	}
	given, err := cost.LoadPlatform(path)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", platformVariable, err)
	}
	for d := range names {
		name := e.nameIn(given, d, names[d])
		if name == "" {
			return nil, nil, fmt.Errorf("%s: %s has no device %s, which is %s; `hpart calibrate --platform FILE` writes a file to start from",
				platformVariable, path, names[d], e.described[d].Name)
		}
		names[d] = name
		_, up := given.Route(cost.Host, name)
		if _, down := given.Route(name, cost.Host); up != nil || down != nil {
			return nil, nil, fmt.Errorf("%s: %s: %w", platformVariable, path, cmp.Or(up, down))
		}
	}
	return given, names, nil
}

// nameIn returns what a file calls the context's d-th device, or "". A device's own name
// depends on whether its node has others in use, and on whether it is in use twice; and
// the file may have been written for another choice of devices.
func (e *engine) nameIn(given *cost.Platform, d int, own string) string {
	device := e.described[d]
	names := []string{own, fmt.Sprint(device.Type, device.Number)}
	if !slices.ContainsFunc(e.described, func(other Device) bool { return other.Node == device.Node && other.Number != device.Number }) {
		// An error would have been that of the whole context too.
		_, alone, _ := e.cluster.measured.Platform(e.profile.devices[d:d+1], []int{device.Number}, e.cluster.peers)
		names = append(names, alone...)
	}
	for _, name := range names {
		if place := given.Place(name); place != nil && place.Kind == cost.Device {
			return name
		}
	}
	return ""
}
