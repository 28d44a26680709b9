//go:build !linux

package telemetry

import "errors"

// nvmlGPUs returns no GPU.
func nvmlGPUs(string) ([]nvmlGPU, error) { return nil, errors.New("NVML is read on Linux only") }
