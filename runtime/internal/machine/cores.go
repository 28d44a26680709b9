package machine

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/hpart/hpart/runtime/internal/device"
)

// subDevices are the parts of a context's CPUs, each made at first need.
type subDevices struct {
	mu     sync.Mutex
	counts map[*device.Device][]int
	opened map[part]*device.Device // nil for one that cannot be had
}

type part struct {
	whole *device.Device
	cores int
}

// coreCounts returns the numbers of cores worth trying, short of all: powers of two,
// three quarters, and whole NUMA domains.
func coreCounts(cores, domains int) (counts []int) {
	for n := 1; n < cores; n *= 2 {
		counts = append(counts, n)
	}
	if cores >= 8 {
		counts = append(counts, cores*3/4)
	}
	for n := 1; n < domains && cores%domains == 0; n *= 2 {
		counts = append(counts, cores/domains*n)
	}
	slices.Sort(counts)
	return slices.Compact(counts)
}

// isDivisible reports whether a device is the host's cores, and has several.
func isDivisible(d *device.Device) bool {
	return d.InPlace && d.Info.Type == "cpu" && d.Info.ComputeUnits > 1
}

// CoreCounts returns the sizes of the parts of a device that a search may choose, the smallest first.
func (m *Machine) CoreCounts(whole *device.Device) []int {
	if !isDivisible(whole) {
		return nil
	}
	s := &m.subDevices
	s.mu.Lock()
	defer s.mu.Unlock()
	counts, known := s.counts[whole]
	if known {
		return counts
	}
	for _, domain := range whole.Backend.Domains(whole.Info) {
		counts = append(counts, domain.ComputeUnits)
	}
	// Where the driver knows no domains, the first so many cores are the first domain.
	domains, _ := filepath.Glob("/sys/devices/system/node/node[0-9]*")
	for _, cores := range coreCounts(whole.Info.ComputeUnits, len(domains)) {
		if info := whole.Backend.Limit(whole.Info, cores); info != whole.Info {
			counts = append(counts, info.ComputeUnits)
		}
	}
	slices.Sort(counts)
	if s.counts == nil {
		s.counts = map[*device.Device][]int{}
	}
	s.counts[whole] = slices.Compact(counts)
	return s.counts[whole]
}

// Part returns at most so many of a device's cores as a device, or nil if it stays whole.
func (m *Machine) Part(whole *device.Device, cores int) *device.Device {
	if !isDivisible(whole) || cores >= whole.Info.ComputeUnits {
		return nil
	}
	s := &m.subDevices
	s.mu.Lock()
	defer s.mu.Unlock()
	opened, known := s.opened[part{whole, cores}]
	if known {
		return opened
	}
	info := whole.Backend.Limit(whole.Info, cores)
	for _, domain := range slices.Backward(whole.Backend.Domains(whole.Info)) {
		if domain.ComputeUnits == cores {
			info = domain
		}
	}
	if info != whole.Info {
		opened, _ = whole.SubDevice(info) // the whole device still serves
	}
	if s.opened == nil {
		s.opened = map[part]*device.Device{}
	}
	s.opened[part{whole, cores}] = opened
	return opened
}

func (s *subDevices) close() {
	for _, opened := range s.opened {
		if opened != nil {
			opened.Close()
		}
	}
}
