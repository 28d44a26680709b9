package policy

import (
	"encoding/binary"
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/launch"
)

// A Program is what the policy keeps of a program's kernels together.
type Program struct {
	// Model returns the model that prices them.
	Model func() (*model.Model, error)
	// stateOn is one more than the device that holds the program-scope variables.
	stateOn atomic.Int32
}

// A Kernel decides for the launches of one kernel, and keeps their shapes.
type Kernel struct {
	Policy   *Policy
	Program  *Program
	Analysis *launch.Kernel
	// NewCode returns the code for a request's shape. If urgent, it is worth waiting for the
	// C compiler, since no device can run the shape meanwhile.
	NewCode func(r *Request, urgent bool) Code
	// Stored, if not nil, returns what an earlier process's Lessons gave. It is called at
	// most once.
	Stored func() []byte

	mu     sync.Mutex
	shapes map[string]*shape
	weight int

	// groupLimit, if not 0, is the largest work-group of a device on which a launch was to run
	// with a larger one.
	groupLimit atomic.Int64

	proofs  proofCache
	lessons lessons
	timing  atomic.Pointer[timing]
}

// A kernel keeps shapes up to a total of maxWeight. One on the host's data weighs as much as it
// has pieces, and at least hostWeight. Resident ones are light, since each task of a graph
// may have its own.
const (
	maxWeight      = 1 << 14
	hostWeight     = 64
	residentWeight = 2
)

// Decide fills in a decision. For a shape that it has seen, it allocates nothing.
//
// This is the one place where a launch waits for a build, and never for that of a trial.
// A build can show that a shape is out of date: it fails, or takes smaller groups than were
// planned, or native code has come meanwhile. The shape is then made again.
func (k *Kernel) Decide(r *Request, d *Decision) error {
	r.makeKey()
	for {
		s, err := k.shapeOf(r)
		if err != nil {
			return err
		}
		if err := s.decide(r, d); !errors.Is(err, errOutdated) {
			return err
		}
		k.keep(r.key, nil)
	}
}

// makeKey writes out everything on which a shape depends.
func (r *Request) makeKey() {
	key := append(r.key[:0], byte(r.Schedule), 0, byte(r.Tactic))
	if r.Resident != nil {
		key[1] = 1
	}
	key = binary.AppendVarint(key, int64(r.Cores))
	key = binary.AppendVarint(key, int64(len(r.Split)))
	for _, share := range r.Split {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(share))
	}
	r.key = r.Launch.AppendKey(key)
}

func (k *Kernel) shapeOf(r *Request) (*shape, error) {
	k.mu.Lock()
	s := k.shapes[string(r.key)]
	k.mu.Unlock()
	if s != nil && !s.code.Outdated() {
		return s, nil
	}
	s, err := k.newShape(r, nil, false)
	if err == nil {
		k.keep(r.key, s)
	}
	return s, err
}

// keep replaces the shape of a key, or with nil drops it. To make room it drops others at
// random, which unlike dropping the oldest does not thrash on a long cycle of shapes.
func (k *Kernel) keep(key []byte, s *shape) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if old := k.shapes[string(key)]; old != nil {
		k.weight -= old.weight
		delete(k.shapes, string(key))
	}
	if s == nil {
		return
	}
	k.weight += s.weight
	for otherKey, other := range k.shapes {
		if k.weight <= maxWeight {
			break
		}
		k.weight -= other.weight
		delete(k.shapes, otherKey)
	}
	if k.shapes == nil {
		k.shapes = map[string]*shape{}
	}
	k.shapes[string(key)] = s
}
