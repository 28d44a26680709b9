package graph

import (
	"math"
	"testing"
	"time"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

func TestABacklogIsScaledOnce(t *testing.T) {
	const units, quarter, launches, seconds = 100, 100 * 128, 8, 1000
	wave, other := new(artifact.Kernel), new(artifact.Kernel)
	for _, c := range []struct {
		platform string
		kernel   *artifact.Kernel
		items    int64
		want     float64
	}{
		{"NVIDIA CUDA", wave, quarter, launches * seconds / 4}, // four run side by side
		{"NVIDIA CUDA", other, 4 * quarter, launches * seconds / 4},
		{"NVIDIA CUDA", other, 2 * quarter, launches * seconds / 8},
		{"one queue", wave, quarter, launches * seconds},
		{"one queue", other, quarter, launches * seconds},
	} {
		g := &Graph{epoch: time.Now()}
		info := &opencl.DeviceInfo{Type: "gpu", ComputeUnits: units, Capabilities: opencl.PlatformCapabilities(c.platform)}
		dev := newDeviceState(0, &Config{Names: []string{""}, Devices: []*device.Device{{Info: info}}, Capacity: []int64{0}})
		for range launches {
			dev.expect(&Op{seconds: seconds, kernel: dev.kernel(wave), command: &kernelCommand{Invocation: device.Invocation{Slice: region.Slice{Hi: [3]int64{quarter, 1, 1}}}}}, g)
		}
		if got := dev.backlog(c.kernel, c.items, g.now()); math.Abs(got-c.want) > 0.05*c.want {
			t.Errorf("%s, the same kernel %t, %d items: got %.0f s, want %.0f", c.platform, c.kernel == wave, c.items, got, c.want)
		}
	}
}
