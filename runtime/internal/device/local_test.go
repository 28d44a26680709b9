package device

import (
	"testing"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

func TestLocalSizesSpreadOverTheDevice(t *testing.T) {
	cpu := &opencl.DeviceInfo{Type: "cpu", ComputeUnits: 16, MaxLocal: [3]int64{4096, 4096, 4096}}
	gpu := &opencl.DeviceInfo{Type: "gpu", ComputeUnits: 132, MaxLocal: [3]int64{1024, 1024, 64}}
	brief, looping := &artifact.Kernel{}, &artifact.Kernel{Blocks: make([]artifact.Block, 1)}
	looping.Blocks[0].Counts[artifact.LoopIteration] = 1
	for _, test := range []struct {
		kernel       *artifact.Kernel
		device       *opencl.DeviceInfo
		global, want [3]int64
	}{
		{brief, cpu, [3]int64{1 << 19, 1, 1}, [3]int64{4096, 1, 1}},
		{looping, cpu, [3]int64{1 << 19, 1, 1}, [3]int64{256, 1, 1}},
		{looping, gpu, [3]int64{2048, 2048, 1}, [3]int64{64, 4, 1}},
		{looping, gpu, [3]int64{64, 64, 1}, [3]int64{32, 2, 1}},
	} {
		if got, tail := OwnLocal(test.kernel, test.device, 4096, region.Slice{Hi: test.global}); got != test.want || tail != 0 {
			t.Errorf("%v on a %s: got %v and a tail of %d, want %v", test.global, test.device.Type, got, tail, test.want)
		}
	}
}
