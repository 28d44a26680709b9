package launches

import (
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/hpart/hpart/internal/bench/pair"
	"github.com/hpart/hpart/internal/bench/timing"
	"github.com/hpart/hpart/internal/plain"
	"github.com/hpart/hpart/internal/training/workload"
)

// openDevices opens the CPU and the GPU, once for hpart and once for plain OpenCL.
func (w *worker) openDevices() error {
	p, err := pair.Open(w.Devices)
	if err != nil {
		return err
	}
	w.devices = p.Devices
	w.ctx = p.Context
	w.plain = p.Plain
	w.plainPinned.Allocate = w.plain[gpu].Pin
	w.hpartPinned = workload.PinnedArena(w.ctx)
	return nil
}

// describe measures the rates that floors rest on.
func (w *worker) describe() (*Machine, error) {
	const linkBytes, stagedBytes = 64 << 20, 160 << 20
	m := &Machine{Cores: runtime.NumCPU(), CPU: w.devices[cpu], GPU: w.devices[gpu]}
	pinned, pinnedErr := w.plainPinned.Reserve(linkBytes)
	ordinary, err := w.ordinary.Reserve(stagedBytes)
	if err := errors.Join(pinnedErr, err); err != nil {
		return nil, err
	}
	m.Staging, err = stagingRate(ordinary, pinned)
	if err != nil {
		return nil, err
	}
	m.Up, m.Down, err = linkRates(w.plain[gpu], pinned)
	return m, err
}

// stagingRate returns the best bytes a second at which all cores copy from, each
// through a piece of pinned that fits its cache.
func stagingRate(from, pinned []byte) (float64, error) {
	const piece = 512 << 10
	threads := min(runtime.NumCPU(), len(pinned)/piece)
	// Pages that were never written are all one page of zeros.
	for i := 0; i < len(from); i += workload.PageBytes {
		from[i] = 1
	}
	return bestRate(len(from), func() error {
		var group sync.WaitGroup
		for thread := range threads {
			group.Go(func() {
				for at := thread * piece; at < len(from); at += threads * piece {
					copy(pinned[thread*piece:][:piece], from[at:])
				}
			})
		}
		group.Wait()
		return nil
	})
}

// linkRates returns the best bytes a second at which host goes to the device and back.
func linkRates(device *plain.Device, host []byte) (up, down float64, err error) {
	buffer, err := device.NewBuffer(host, false)
	if err != nil {
		return 0, 0, err
	}
	q := device.Queue()
	up, upErr := bestRate(len(host), func() error {
		q.Upload(buffer)
		return q.Finish()
	})
	down, downErr := bestRate(len(host), func() error {
		q.Download(buffer)
		return q.Finish()
	})
	return up, down, errors.Join(upErr, downErr, buffer.Release())
}

// bestRate returns the bytes a second of the fastest of a few moves.
func bestRate(bytes int, move func() error) (float64, error) {
	r := &timing.Runner{Call: func(bool) (time.Duration, error) { return timing.Time(move) }}
	r.Sample(5)
	if r.Error != "" {
		return 0, errors.New(r.Error)
	}
	return float64(bytes) / r.Least.Seconds(), nil
}

// floors returns the least time that the measured rates allow a row's call.
//
// The GPU at best overlaps its upload, its kernel and its download, and so needs
// g, the longest of the three. The CPU needs c. With the share s on the GPU a call
// takes max(s g, (1-s) c), which is least where the two are equal: c = 3 ms and
// g = 1 ms give s = 3/4 and 0.75 ms. The staged floor also charges the cores for
// copying the GPU's share of ordinary memory.
func floors(row *Row, m *Machine) (floor, staged float64) {
	if row.Timings == nil || m.Up == 0 || m.Down == 0 || m.Staging == 0 {
		return 0, 0
	}
	c := row.CPUKernel
	g := max(float64(row.In)/m.Up, float64(row.Out)/m.Down, row.GPUKernel)
	floor = c * g / (c + g)
	copying := float64(row.In+row.Out) / m.Staging
	switch {
	case row.Memory == Pinned:
		return floor, floor
	case copying >= g || copying >= c:
		return floor, min(c, copying)
	}
	return floor, c * g / (c + g - copying)
}
