package sweep

import (
	"github.com/hpart/hpart/internal/sweepfile"
	hpart "github.com/hpart/hpart/runtime"
)

// describeMachine describes this host with the context's devices.
func describeMachine(ctx *hpart.Context) *sweepfile.Machine {
	var devices []sweepfile.Device
	described := ctx.Devices()
	for i, d := range ctx.ModelDevices() {
		devices = append(devices, sweepfile.Device{Identity: d.Identity, Device: d.Device, MemoryBytes: described[i].Memory})
	}
	machine := sweepfile.Host(devices)
	return &machine
}
