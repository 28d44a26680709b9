package dropin

import (
	"sync"

	"github.com/hpart/hpart/cmd/internal/dropin/driver"
	"github.com/hpart/hpart/compiler/region"
	hpart "github.com/hpart/hpart/runtime"
)

// A mirror is the best device's copy of a buffer or an image, for launches that are passed through.
// The runtime knows nothing of it. Bytes stay there until another kind of command recalls them:
//
//	write x    pass x y     pass y x    read x     pass x y
//	           x, y go up               x is home
type mirror struct {
	*driver.Memory
	// host has the runtime's bytes, from whose start the sets count.
	host []byte

	mu sync.Mutex
	// stale has the bytes that the mirror lacks, and ahead those that the runtime lacks.
	stale, ahead region.Set
	// last is the latest job to use it, or nil.
	last *hpart.Job
}

// mirroring is held for writing while a launch that is passed through is queued, and for reading
// from a recall until the command that needed it is.
var mirroring sync.RWMutex

// readyMirror is for a memory that has no parent. It needs mirroring held for writing.
func (m *memory) readyMirror() error {
	if m.mirror != nil {
		m.mirror.forgetFailure()
		return nil
	}
	onDevice, err := machine.best.NewMemory(len(m.bytes()), m.image())
	if err != nil {
		return err
	}
	m.mirror = &mirror{Memory: onDevice, host: m.bytes()}
	m.mirror.stale = m.mirror.setOf(m.bytes())
	return nil
}

// forgetFailure leaves it to the runtime to know which bytes a job that has failed has lost.
func (r *mirror) forgetFailure() {
	if r.last != nil && r.last.Err() != nil {
		r.recall(r.setOf(r.host), hpart.Write)
		r.last = nil
	}
}

func (r *mirror) spanOf(bytes []byte) region.Span {
	offset := int64(start(bytes) - start(r.host))
	return region.Span{Start: offset, End: offset + int64(len(bytes))}
}

func (r *mirror) setOf(bytes []byte) region.Set { return region.Set{r.spanOf(bytes)} }

// hullOf returns the runtime's bytes from the first of a set to the last.
func (r *mirror) hullOf(set region.Set) []byte { return r.host[set.Hull().Start:set.Hull().End] }

// recall readies some bytes of a memory for a command that the runtime is about to be given.
func (p place) recall(access hpart.Access) {
	r := p.root().mirror
	if r == nil {
		return
	}
	if access != hpart.Overwrite || span(p.rect) == p.rect.Width*p.rect.Height*p.rect.Depth {
		r.recall(r.setOf(hull(p.rect)), access)
		return
	}
	var spans []region.Span
	for _, bytes := range rows(p.rect) {
		spans = append(spans, r.spanOf(bytes))
	}
	r.recall(region.NewSet(spans...), access)
}

func (r *mirror) recall(set region.Set, access hpart.Access) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if needed := r.ahead.Intersect(set); len(needed) > 0 && access != hpart.Overwrite {
		r.download(needed)
	}
	r.ahead = r.ahead.Subtract(set)
	if access != hpart.Read {
		r.stale = r.stale.Union(set)
	}
}

func (r *mirror) download(set region.Set) {
	use := hpart.Overwrites(r.hullOf(set))
	if len(set) > 1 {
		use = hpart.Writes(r.hullOf(set))
	}
	r.last = machine.untimed.After(r.last).Go(func() error { return r.Read(r.host, set) }, use)
	machine.tally.countRecall(set.Bytes())
}

func (r *mirror) release() {
	if r.last != nil {
		_ = r.last.Wait() // whatever needed its results has had its failure
	}
	r.Release()
}
