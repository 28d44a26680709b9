package machine

import (
	"bytes"
	"math"
	"sync"
	"time"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/device"
)

// probeHost measures how fast a CPU's cores read memory. Its arithmetic follows well enough from its
// clock and vectors, but that differs by several times between like processors. It gives up as probe does.
func probeHost(d *device.Device, isQuiet func() bool) (model.Rates, error) {
	const mostData, repeats = 256 << 20, 4
	data, err := device.AllocatePages(min(mostData, d.Info.Memory/16))
	if err != nil {
		return model.Rates{}, err
	}
	defer device.FreePages(data)
	cores := d.Info.ComputeUnits
	onAllCores(data, cores, func(part []byte) { clear(part) }) // pages that were never written are all one page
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
