package machine

import (
	"bytes"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/device"
)

// probeHost measures how fast a CPU's cores read memory, which differs by several times between like
// processors. Its arithmetic follows well enough from its clock and vectors. It gives up as probe does.
func probeHost(d *device.Device, isQuiet func() bool) (model.Rates, error) {
	const bytesPerCore, mostCores, repeats = 32 << 20, 8, 4
	const clearedAtOnce = 4 << 20
	cores := d.Info.ComputeUnits
	data, err := device.AllocatePages(int64(min(cores, mostCores)) * bytesPerCore)
	if err != nil {
		return model.Rates{}, err
	}
	defer device.FreePages(data)
	for part := range slices.Chunk(data, clearedAtOnce) {
		if !isQuiet() {
			return model.Rates{}, errDisturbed
		}
		clear(part) // pages that were never written are all one page
	}
	seconds := math.Inf(1)
	for range repeats {
		start := time.Now()
		onAllCores(data, cores, func(part []byte) { _ = bytes.IndexByte(part, 1) })
		seconds = min(seconds, time.Since(start).Seconds())
		if !isQuiet() {
			return model.Rates{}, errDisturbed
		}
	}
	return model.Rates{Memory: float64(len(data)) / seconds}, nil
}

func onAllCores(data []byte, cores int, work func(part []byte)) {
	var all sync.WaitGroup
	for core := range cores {
		all.Go(func() { work(data[len(data)/cores*core:][:len(data)/cores]) })
	}
	all.Wait()
}
