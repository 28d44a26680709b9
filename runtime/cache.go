package hpart

import (
	"encoding/binary"
	"math"

	"github.com/hpart/hpart/compiler/region"
)

// A kernel keeps the choices for at most maxChoices shapes, with at most
// maxCachedPieces pieces between them.
const (
	maxChoices      = 256
	maxCachedPieces = 1 << 14
)

// makeKey writes out everything on which a choice depends, other than the
// contents of buffers, which its probes cover. It holds no address.
func (c *call) makeKey() {
	key := c.key[:0]
	add := func(numbers ...int64) {
		for _, n := range numbers {
			key = binary.AppendVarint(key, n)
		}
	}
	flag := func(b bool) int64 {
		if b {
			return 1
		}
		return 0
	}
	add(int64(c.shape.Dims), int64(c.localChoice), flag(c.imageAlias), int64(c.scheduler[0]), int64(len(c.split)), int64(c.cores))
	add(c.shape.Global[:]...)
	add(c.shape.Local[:]...)
	add(c.shape.Offset[:]...)
	for _, share := range c.split {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(share))
	}
	for i := range c.args {
		switch a := &c.args[i]; {
		case a.kind == valueArg && c.kernel.facts[i].shapes:
			key = append(key, a.bytes()...)
		case a.kind == imageArg:
			add(int64(a.inline[0]), int64(a.inline[1]), int64(a.inline[2]), int64(a.inline[3]), int64(c.launch.Args[i].Buffer))
		case a.kind == bufferArg || a.kind == localArg:
			add(a.size, int64(c.launch.Args[i].Buffer), c.launch.Args[i].Offset)
		}
	}
	for b := range c.buffers {
		add(c.buffers[b].Anchor, flag(c.buffers[b].Pinned), flag(c.buffers[b].Aligned))
	}
	c.key = key
}

// cached returns the choice made before for the call's shape, or nil.
func (c *call) cached() *choice {
	k := c.kernel
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.choices[string(c.key)]
}

// holds reports whether the buffers still contain what a choice's plan rests on.
func (c *call) holds(ch *choice) bool { return c.contains(ch.probes) }

// contains reports whether the buffers hold what some probes found.
func (c *call) contains(found []region.Probes) bool {
	if len(found) > 0 {
		c.showContents(true)
	}
	for _, probes := range found {
		if !probes.Hold(c.shape.Args) {
			return false
		}
	}
	return true
}

// remember caches a choice. To make room it drops others at random, which unlike
// dropping the oldest does not thrash on a long cycle of shapes.
func (c *call) remember(ch *choice) {
	k := c.kernel
	k.mu.Lock()
	defer k.mu.Unlock()
	if old := k.choices[string(c.key)]; old != nil {
		k.cachedPieces -= len(old.plan.Pieces)
		delete(k.choices, string(c.key))
	}
	k.cachedPieces += len(ch.plan.Pieces)
	for key, other := range k.choices {
		if len(k.choices) < maxChoices && k.cachedPieces <= maxCachedPieces {
			break
		}
		k.cachedPieces -= len(other.plan.Pieces)
		delete(k.choices, key)
	}
	k.choices[string(c.key)] = ch
}
