package telemetry

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/ebitengine/purego"
)

// nvmlGPUs returns the GPUs that a library of that name knows. It stays loaded.
func nvmlGPUs(library string) ([]nvmlGPU, error) {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, errors.New("NVML is not installed")
	}
	var (
		start   func() int32
		count   func(n *uint32) int32
		byIndex func(index uint32, device *uintptr) int32
		name    func(device uintptr, text *byte, size uint32) int32
		total   func(device uintptr, millijoules *uint64) int32
	)
	for symbol, function := range map[string]any{
		"nvmlInit_v2": &start, "nvmlDeviceGetCount_v2": &count, "nvmlDeviceGetHandleByIndex_v2": &byIndex,
		"nvmlDeviceGetName": &name, "nvmlDeviceGetTotalEnergyConsumption": &total,
	} {
		address, err := purego.Dlsym(handle, symbol)
		if err != nil {
			return nil, fmt.Errorf("NVML is too old to have %s", symbol)
		}
		purego.RegisterFunc(function, address)
	}
	var n uint32
	status := start()
	if status == 0 {
		status = count(&n)
	}
	if status != 0 {
		return nil, fmt.Errorf("NVML does not start (error %d)", status)
	}
	var gpus []nvmlGPU
	for i := range n {
		var device uintptr
		text := make([]byte, 96)
		if byIndex(i, &device) != 0 || name(device, &text[0], uint32(len(text))) != 0 {
			continue // one that this process may not see
		}
		text, _, _ = bytes.Cut(text, []byte{0})
		gpu := nvmlGPU{Model: string(text), counter: counter{Name: fmt.Sprintf("GPU %d, %s (NVML)", i, text)}}
		gpu.Joules = func() (float64, error) {
			var millijoules uint64
			if status := total(device, &millijoules); status != 0 {
				return 0, fmt.Errorf("NVML's error %d", status)
			}
			return float64(millijoules) / 1e3, nil
		}
		if _, err := gpu.Joules(); err != nil {
			gpu.Joules = nil
		}
		gpus = append(gpus, gpu)
	}
	return gpus, nil
}
