package native

import (
	"encoding/binary"
	"slices"

	"github.com/hpart/hpart/training/internal/conformance/random"
)

// Kind says what an access does. Each value from Atomic on is an operator:
// sum, and, or, xor, signed and unsigned min and max, and last Exchange.
type Kind uint8

// The kinds of access.
const (
	Load Kind = iota
	Store
	Atomic
	Exchange Kind = 10
)

// An Access is one load, store or atomic operation.
type Access struct {
	// Item is the work-item, counted from the launch's offset.
	Item         [3]int
	Kind         Kind
	Param        int
	Offset, Size int
	// Changed is set for a store that may be an assignment to some lanes of a
	// vector. It says of each byte whether it got another value.
	Changed []bool
}

// A Trace is what a launch did.
type Trace struct {
	Accesses []Access
	// Result is the launch's memory afterwards.
	Result []byte
	// Needed is the least size of each argument.
	Needed []int
	// Racy says that the result could depend on the order of the work-items.
	Racy bool
}

const (
	eventSize  = 12
	vectorSize = 16
)

// replay decodes the harness's events, and applies them to a copy of the memory.
func replay(k *random.Kernel, l *random.Launch, events []byte) *Trace {
	t := &Trace{Result: slices.Clone(l.Memory), Needed: make([]int, len(l.Args))}
	var shadow shadowMemory
	for len(events) > 0 {
		item := int(binary.LittleEndian.Uint32(events))
		a := Access{
			Item:   [3]int{item % l.Global[0], item / l.Global[0] % l.Global[1], item / l.Global[0] / l.Global[1]},
			Offset: int(binary.LittleEndian.Uint32(events[4:])), Size: int(binary.LittleEndian.Uint16(events[8:])),
			Param: int(events[10]), Kind: Kind(events[11]),
		}
		events = events[eventSize:]
		start := l.Args[a.Param].Start + a.Offset
		old := t.Result[start:][:a.Size]
		now := old
		if a.Kind != Load {
			now, events = events[:a.Size], events[a.Size:]
		}
		if n := len(t.Accesses); k.LaneStores && a.Kind == Store && a.Size == vectorSize && n > 0 {
			if b := t.Accesses[n-1]; b.Kind == Load && b.Item == a.Item && b.Param == a.Param && b.Offset == a.Offset {
				for i := range old {
					a.Changed = append(a.Changed, old[i] != now[i])
				}
			}
		}
		kind := a.Kind
		if kind >= Atomic && k.UsesAtomicResults {
			kind = Exchange
		}
		for i := range old {
			t.Racy = t.Racy || shadow.at(start+i).races(int32(item), kind, old[i] != now[i])
		}
		copy(old, now)
		t.Accesses, t.Needed[a.Param] = append(t.Accesses, a), max(t.Needed[a.Param], a.Offset+a.Size)
	}
	return t
}

// A history is what has been done to one byte. Several work-items may share a
// byte if all of them load it, all apply one commutative atomic to it, or all
// store one value in it. Barriers excuse nothing.
type history struct {
	item            int32 // the first to touch it
	kind            Kind  // of the first access
	touched, shared bool
	mixed           bool // there have been two kinds of access, or stores of two values
}

func (h *history) races(item int32, kind Kind, changes bool) bool {
	if !h.touched {
		*h = history{item: item, kind: kind, touched: true}
		return false
	}
	h.shared = h.shared || item != h.item
	h.mixed = h.mixed || kind != h.kind || kind == Exchange || kind == Store && changes
	return h.shared && h.mixed
}

// shadowMemory has a history for each byte, in pages that are made when needed.
type shadowMemory struct{ pages []*[shadowPage]history }

const shadowPage = 512

func (m *shadowMemory) at(address int) *history {
	page := address / shadowPage
	if page >= len(m.pages) {
		m.pages = append(m.pages, make([]*[shadowPage]history, page+1-len(m.pages))...)
	}
	if m.pages[page] == nil {
		m.pages[page] = new([shadowPage]history)
	}
	return &m.pages[page][address%shadowPage]
}
