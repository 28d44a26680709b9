package random

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
)

const (
	// LocalBytes is the size of each argument in local memory.
	LocalBytes = 512
	// MaxMemory bounds the length of a launch's Memory.
	MaxMemory = 64 * largeRoom

	// The bytes that a buffer has until Fit takes away what is not needed.
	smallRoom, largeRoom = 8 << 10, 128 << 10
)

// A Launch is one call of a kernel.
type Launch struct {
	Dims int
	// Global and Local are 1 in unused dimensions.
	Global, Local, Offset [3]int
	// LocalGiven is false if devices may choose the local size. Local is then all ones.
	LocalGiven bool
	// Memory holds the contents of all buffers.
	Memory []byte
	Args   []Arg
}

// An Arg is a Value, or else the Size bytes of the launch's memory from Start on.
type Arg struct {
	Value       []byte
	Start, Size int
}

// Items returns the number of work-items.
func (l *Launch) Items() int { return l.Global[0] * l.Global[1] * l.Global[2] }

// contents says what a buffer is filled with.
type contents int

const (
	noise contents = iota
	smallNumbers
	rising
	permutation
	storedSettings
)

type launcher struct {
	dice
	*Launch
}

// Launch returns the kernel's launch of that number. A large one has thousands
// of work-items, and the others have some dozens.
func (k *Kernel) Launch(number int, large bool) *Launch {
	l := &launcher{newDice(k.Seed, uint64(number)+1), &Launch{Dims: k.dims, Local: [3]int{1, 1, 1}}}
	l.LocalGiven = k.groups || l.chance(40)
	if l.LocalGiven {
		l.Local = l.localSize(k.dims)
	}
	if k.required[0] != 0 {
		l.Local = k.required
	}
	most, room := [...]int{48, 8, 4}[k.dims-1], smallRoom
	if large {
		most, room = [...]int{3000, 64, 16}[k.dims-1], largeRoom
	}
	l.Global = l.Local
	offsets := l.chance(35)
	for d := range k.dims {
		l.Global[d] *= l.between(2, max(2, most/l.Local[d]))
		if offsets {
			l.Offset[d] = l.IntN([...]int{20, 6, 3}[k.dims-1])
		}
		if k.far {
			l.Offset[d] = 1<<pick(l.dice, 8, 16, 31, 32, 32, 40) - l.IntN(l.Global[d])
		}
	}

	l.Args, l.Memory = make([]Arg, len(k.Params)), make([]byte, 0, room*len(k.Params))
	for i, p := range k.Params {
		switch p.Kind {
		case Value:
			l.Args[i].Value = p.value(l)
		case Buffer:
			l.Args[i].Start, l.Args[i].Size = len(l.Memory), room
			l.Memory = append(l.Memory, l.fill(p, room)...)
		}
	}
	if l.chance(35) {
		l.overlap(k)
	}
	return l.Launch
}

func (d dice) localSize(dims int) [3]int {
	size := [3]int{1, 1, 1}
	for i := range dims {
		size[i] = pick(d, [...][]int{{1, 2, 3, 4, 4, 5, 8, 8, 16}, {1, 2, 2, 3, 4}, {1, 2, 2}}[dims-1]...)
	}
	return size
}

// overlap makes one buffer start where another does, or a little way into it.
func (l *launcher) overlap(k *Kernel) {
	var shareable []int
	for i, p := range k.Params {
		if p.shareable {
			shareable = append(shareable, i)
		}
	}
	a, b, shift := pick(l.dice, shareable...), pick(l.dice, shareable...), pick(l.dice, 0, 0, 32, 96, 256, 1024)
	if len(k.inPlace) > 0 {
		pair := pick(l.dice, k.inPlace...)
		a, b, shift = pair[0], pair[1], 0
	}
	l.Args[b].Start, l.Args[b].Size = l.Args[a].Start+shift, l.Args[a].Size-shift
}

// Refill returns a launch that differs from l only in the indices that its buffers
// hold, or nil if they hold none. The two share their Args.
func (k *Kernel) Refill(l *Launch) *Launch {
	if !slices.ContainsFunc(k.Params, func(p Param) bool { return p.contents != noise }) {
		return nil
	}
	other := *l
	other.Memory = slices.Clone(l.Memory)
	filler := &launcher{newDice(k.Seed, math.MaxUint64), &other}
	for i, p := range k.Params {
		if arg := l.Args[i]; p.contents != noise {
			copy(other.Memory[arg.Start:][:arg.Size], filler.fill(p, arg.Size))
		}
	}
	return &other
}

// Fit shortens each buffer of a launch to the elements that it needs, or to somewhat more.
func (k *Kernel) Fit(l *Launch, needed []int) {
	d := newDice(k.Seed, uint64(l.Items()))
	for i, p := range k.Params {
		size := max(1, p.element.size)
		elements := max(1, (needed[i]+size-1)/size+pick(d, 0, 0, 0, 1, 8, 100, 1000))
		l.Args[i].Size = min(l.Args[i].Size, elements*size)
	}
}

func (t integer) bytes(v int) []byte {
	return binary.LittleEndian.AppendUint64(nil, uint64(v))[:t.size]
}

func (l *launcher) count() int {
	return max(1, pick(l.dice, l.Items(), l.Items(), l.Global[0], l.Global[0]+l.Offset[0]%64)-pick(l.dice, 0, 0, 1, 2, 5, -1, -3))
}

// extreme returns a number that is just below a power of two, or whose negative is.
func (l *launcher) extreme() int {
	return pick(l.dice, 1, -1) * (pick(l.dice, 0, 1<<7, 1<<8, 1<<16, 1<<31, 1<<32, 1<<61, 1<<62, math.MaxInt64) - l.IntN(24))
}

func (l *launcher) tinies(sizes ...int) (data []byte) {
	for _, size := range sizes {
		data = append(data, integer{size: size}.bytes(l.between(1, 9))...)
	}
	return data
}

func (l *launcher) shape() []byte { return l.tinies(4, 4, 4, 4) }

// settings returns a Settings, with something in its padding too.
func (l *launcher) settings() []byte { return l.tinies(4, 1, 1, 2, 8, 4, 4, 4, 4, 4, 4) }

var noisePool = sync.OnceValue(func() []byte {
	d, pool := newDice(0, 0), make([]byte, 2*largeRoom)
	for i := range pool {
		pool[i] = byte(d.Uint32())
	}
	return pool
})

func (l *launcher) fill(p Param, size int) []byte {
	data := noisePool()[l.IntN(largeRoom):][:size]
	if p.contents == noise {
		return data
	}
	data = slices.Clone(data)
	if p.contents == storedSettings {
		copy(data, l.settings())
		return data
	}
	// Only the start is shuffled, so that a scatter is dense.
	order := l.Perm(l.Items() + l.IntN(20))
	least, spread, row := l.IntN(20), l.between(1, 60), l.IntN(5)
	var word [8]byte
	for i := range size / p.element.size {
		v := i
		switch {
		case p.contents == smallNumbers:
			v = least + l.IntN(spread)
		case p.contents == rising:
			v, row = row, row+l.IntN(4)
		case i < len(order):
			v = order[i]
		}
		binary.LittleEndian.PutUint64(word[:], uint64(v))
		copy(data[i*p.element.size:], word[:p.element.size])
	}
	return data
}
