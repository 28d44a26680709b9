package policy

import (
	"encoding/json"
	"math"
	"slices"
	"sync"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/runtime/internal/schedule"
	"github.com/hpart/hpart/runtime/internal/tune"
)

// What a search has found is a lesson for the kernel's other shapes, and for later processes.
// A new shape starts from the nearest lesson, and its own search corrects that as it would the
// model's choice.
//
// A lesson is an outcome, not a time. The model is often wrong about all devices alike, as for a
// loop that ends on the data, so one device's time says much less than a search does.

// A lesson is the best layout that was found for one shape.
type lesson struct {
	Setting setting `json:"setting"`
	// Size is the model's seconds on its favourite device, less the fixed ones. It measures work
	// in any dimension.
	Size float64 `json:"size"`
	// Shares and Cores have an entry for each of the context's devices.
	Shares []float64 `json:"shares"`
	Cores  []int     `json:"cores"`
	Local  [3]int64  `json:"local"`
}

// A setting is what two shapes must have in common for one to learn from the other.
type setting struct {
	Memory sweepfile.Memory `json:"memory"`
	// Devices has a letter for each: n for native code, d for a driver, and - if it is left out.
	Devices string `json:"devices"`
	// Favourite is the device that the model has fastest.
	Favourite int `json:"favourite"`
}

// lessons are those of one kernel.
type lessons struct {
	mu      sync.Mutex
	epoch   int64
	loaded  bool
	changed bool
	list    []lesson
}

const (
	// A lesson replaces those within sameSize times its size, and serves those within nearSize
	// times. From scalable seconds on, fixed costs no longer count, so it serves those within farSize.
	sameSize, nearSize, farSize = 1.4, 4.0, 16.0
	scalable                    = 1e-3
	maxLessons                  = 64
)

// apart returns the factor between a lesson's size and another.
func (l *lesson) apart(size float64) float64 { return max(l.Size/size, size/l.Size) }

func (l *lesson) serves(size float64) bool {
	return l.apart(size) <= nearSize || l.apart(size) <= farSize && min(l.Size, size) >= scalable
}

// size returns what a lesson of the shape has as its Size.
func (s *shape) size() float64 {
	return s.predicted() - s.forecast.Devices[s.forecast.Fastest()].Seconds(0)
}

// isSound reports whether a lesson, which may be from a damaged file, is one for so many devices.
func (l *lesson) isSound(devices int) bool {
	isShare := func(share float64) bool { return share >= 0 && share <= 1 }
	return len(l.Shares) == devices && len(l.Cores) == devices && l.Size > 0 && slices.Max(l.Shares) > 0 &&
		!slices.ContainsFunc(l.Shares, func(share float64) bool { return !isShare(share) })
}

// lockLessons returns the kernel's lessons, which the caller must unlock. Those of an earlier
// process count only until the policy is told to forget.
func (k *Kernel) lockLessons() *lessons {
	all := &k.lessons
	all.mu.Lock()
	if epoch := k.Policy.epoch.Load(); epoch != all.epoch {
		all.epoch = epoch
		all.list = nil
		all.changed = false
		all.loaded = true
	}
	if !all.loaded && k.Stored != nil && json.Unmarshal(k.Stored(), &all.list) != nil {
		all.list = nil
	}
	all.loaded = true
	return all
}

// Lessons returns what to store for a later process, or nil if nothing new was learned.
func (k *Kernel) Lessons() []byte {
	all := &k.lessons
	all.mu.Lock()
	defer all.mu.Unlock()
	if !all.changed {
		return nil
	}
	all.changed = false
	data, _ := json.Marshal(all.list) // its numbers are finite
	return data
}

// setting returns that of the shape, which must have a forecast.
func (s *shape) setting() setting {
	letters := make([]byte, len(s.devices))
	for d := range s.devices {
		switch {
		case s.leftOut[d] != "":
			letters[d] = '-'
		case s.devices[d].Native():
			letters[d] = 'n'
		default:
			letters[d] = 'd'
		}
	}
	return setting{Memory: s.memory, Devices: string(letters), Favourite: s.usable[s.forecast.Fastest()]}
}

// teach makes a lesson of the search's best layout, if that is new and has held for a while.
func (s *shape) teach() {
	h := s.search
	best := h.tuner.Best()
	if best == h.taught || h.tuner.Unsettled() || h.tuner.HostIsBusy() {
		return
	}
	for _, entry := range h.layouts {
		if entry.step == best && entry.layout != nil {
			h.taught = best
			s.noteLesson(entry.layout)
		}
	}
}

func (s *shape) noteLesson(l *layout) {
	if s.forecast == nil {
		return
	}
	size := s.size()
	if !(size > 0) || math.IsInf(size, 1) {
		return
	}
	next := lesson{Setting: s.setting(), Size: size, Local: s.taughtLocal, Shares: make([]float64, len(s.devices)), Cores: make([]int, len(s.devices))}
	for i, t := range l.targets {
		next.Shares[t.Device] = l.shares[i]
		next.Cores[t.Device] = t.Cores
	}
	all := s.kernel.lockLessons()
	defer all.mu.Unlock()
	all.list = slices.DeleteFunc(all.list, func(old lesson) bool { return old.Setting == next.Setting && old.apart(size) < sameSize })
	all.list = append(all.list[max(len(all.list)+1-maxLessons, 0):], next)
	all.changed = true
}

// taughtLayout returns the layout of the nearest lesson, or nil if there is none that serves.
func (s *shape) taughtLayout(r *Request) *layout {
	if !s.adapts {
		return nil
	}
	all := s.kernel.lockLessons()
	list := slices.Clone(all.list)
	all.mu.Unlock()
	if len(list) == 0 {
		return nil
	}
	p := s.planner(r)
	if p.predict() != nil {
		return nil
	}
	nearest := s.nearest(list)
	if nearest == nil {
		return nil
	}
	asked := split{shares: nearest.Shares, cores: nearest.Cores}
	for d, cores := range asked.cores {
		if asked.shares[d] > 0 && s.leftOut[d] != "" || cores != 0 && !slices.Contains(s.code.CoreCounts(d), cores) {
			return nil
		}
	}
	if !s.resident && nearest.apart(s.size()) > sameSize && s.predicted() > tune.WorthStealing {
		asked.schedule = schedule.Steal // the shares are only a guess at this size
	}
	l, err := p.lay(asked, smallIndexes)
	if err != nil || l.tooLarge {
		return nil
	}
	l.reason = byLesson
	s.taughtLocal = nearest.Local
	return l
}

func (s *shape) nearest(list []lesson) (nearest *lesson) {
	own := s.setting()
	size := s.size()
	for i := range list {
		l := &list[i]
		if l.Setting != own || !l.isSound(len(s.devices)) || !l.serves(size) {
			continue
		}
		if nearest == nil || l.apart(size) < nearest.apart(size) {
			nearest = l
		}
	}
	return nearest
}
