package machine

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hpart/hpart/internal/background"
	"github.com/hpart/hpart/internal/env"
	"github.com/hpart/hpart/internal/wholefile"
	"github.com/hpart/hpart/model"
)

// A GPU's vendor and compute units say little of its speed, and nothing of its link. So a context
// measures a GPU that no profile knows, and the CPU beside it, while it has nothing else to do. The
// rates go to a profile in the cache, which later contexts read for the devices that the user's own
// profile lacks.

// unattended is the state of that measurement.
type unattended struct {
	// devices lists those that have yet to be measured.
	devices []int
	// isHostIdle reports whether the program, and every other, leaves the cores alone.
	isHostIdle func() bool
	stop       chan struct{}
	ended      sync.WaitGroup
}

// An Activity returns how many launches a context has begun, and whether any work is under way.
type Activity func() (launches int64, busy bool)

const (
	// quietTime is how long a context must have been idle.
	quietTime = 500 * time.Millisecond
	// maxAttempts bounds the measurements that one context's launches interrupt.
	maxAttempts = 3
)

// cachedProfilePath returns "" if the context neither reads nor writes that profile. A reproducible
// split must not change when the file appears.
func (o *Options) cachedProfilePath() string {
	folder := o.CacheFolder("rates")
	if folder == "" || o.Reproducible || o.Discrete || o.Reference || env.IsOff(os.Getenv("HPART_PROFILE")) {
		return ""
	}
	return filepath.Join(folder, "profile.json")
}

// loadCached returns an empty profile in place of one that is missing or damaged.
func loadCached(path string) *model.Profile {
	cached, err := model.LoadProfile(path)
	if err != nil {
		return &model.Profile{}
	}
	return cached
}

// useCachedRates gives the cache's rates to the devices of this machine that have none, and lists those that it lacks.
func (m *Machine) useCachedRates() {
	path := m.Options.cachedProfilePath()
	cached := sync.OnceValue(func() *model.Profile { return loadCached(path) })
	hasGPU := slices.ContainsFunc(m.profile.usual, func(c model.Calibration) bool { return c.Type != model.CPU })
	for d, own := range m.profile.usual {
		if path == "" || !hasGPU || own.Node != "" || own.Rates != (model.Rates{}) {
			continue
		}
		c := cached().Describe(own.Identity, own.Device)
		isTwin := func(other int) bool { return m.profile.usual[other].Identity == own.Identity }
		switch {
		case c.Rates != model.Rates{}:
			c.Doubt = "measured only briefly"
			m.profile.usual[d] = c
		case !c.Recorded.IsZero(), slices.ContainsFunc(m.unattended.devices, isTwin):
		case own.Type == model.CPU: // it comes last, since a busy host may never let it be measured
			m.unattended.devices = append(m.unattended.devices, d)
		default:
			m.unattended.devices = slices.Insert(m.unattended.devices, 0, d)
		}
	}
}

// MeasureWhenIdle starts to wait for a pause in the context's work, if it has a device to measure.
// With one device, no rate decides anything.
func (m *Machine) MeasureWhenIdle(activity Activity, isHostIdle func() bool) {
	u := &m.unattended
	u.isHostIdle = isHostIdle
	if len(u.devices) == 0 || len(m.Devices) < 2 || m.Options.Adopted != nil {
		return
	}
	u.stop = make(chan struct{})
	u.ended.Go(func() {
		ticker := time.NewTicker(quietTime)
		defer ticker.Stop()
		m.watch(activity, func() bool {
			select {
			case <-ticker.C:
				return true
			case <-u.stop:
				return false
			}
		})
	})
}

func (u *unattended) close() {
	if u.stop != nil {
		close(u.stop)
		u.ended.Wait()
	}
}

// watch measures a device in each pause that follows a launch, until all are measured or wait reports false.
func (m *Machine) watch(activity Activity, wait func() bool) {
	u := &m.unattended
	// idleAt is the launches at the last look, if the context was idle then. Otherwise it is 0.
	idleAt := int64(0)
	isQuiet := func() bool {
		launches, busy := activity()
		return launches == idleAt && !busy
	}
	for interrupted := 0; len(u.devices) > 0 && interrupted < maxAttempts && wait(); {
		if idleAt > 0 && isQuiet() {
			if m.measure(u.devices[0], isQuiet) {
				u.devices = u.devices[1:]
			} else {
				interrupted++
			}
		}
		launches, busy := activity()
		idleAt = launches
		if busy {
			idleAt = 0
		}
	}
}

// measure adds a device to the cache's profile, and reports false if it was interrupted. A device
// that fails the probes gets an entry with no rates, so that no context tries again.
func (m *Machine) measure(d int, isQuiet func() bool) bool {
	c := m.profile.usual[d]
	if c.Type == model.CPU && !m.unattended.isHostIdle() {
		return false
	}
	probed := make(chan error)
	background.Go(func() {
		var err error
		if c.Type == model.CPU {
			c.Rates, err = probeHost(m.Usual(d), isQuiet)
		} else {
			c.Rates, err = probe(m.Devices[d], isQuiet)
		}
		probed <- err
	})
	if errors.Is(<-probed, errDisturbed) {
		return false
	}
	c.Recorded = time.Now().UTC().Truncate(time.Second)
	path := m.Options.cachedProfilePath()
	cached := loadCached(path)
	cached.Add(c)
	data, err := cached.Encode()
	if err == nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = wholefile.Write(path, data, 0o600) // the guesses still serve
	}
	return true
}
