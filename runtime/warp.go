package hpart

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/hpart/hpart/compiler/region"
)

// A proofCache has, for each shape of a kernel's launches, why it may rely on
// work-items running in step, or "".
type proofCache struct {
	mu    sync.Mutex
	races map[string]string
}

// maxProofs is how many a kernel keeps.
const maxProofs = 1 << 12

// race says why the launch may rely on work-items running in step, or "" if it is proved not to.
func (ch *chooser) race() string {
	k, places := ch.kernel, ch.places()
	key := ch.proofKey(places)
	k.proofs.mu.Lock()
	defer k.proofs.mu.Unlock()
	reason, ok := k.proofs.races[key]
	if ok {
		return reason
	}
	launch := ch.launchShape
	launch.Places = places
	for _, version := range k.versions {
		if note := region.Race(version, &launch); note != nil {
			reason = note.String()
			break
		}
	}
	if k.proofs.races == nil || len(k.proofs.races) == maxProofs {
		k.proofs.races = make(map[string]string)
	}
	k.proofs.races[key] = reason
	return reason
}

// places says which of the call's arguments overlap.
func (c *call) places() []region.Place {
	places := make([]region.Place, len(c.args))
	for i := range places {
		places[i].Buffer = i
	}
	for _, buffer := range c.buffers {
		for _, m := range buffer.Members {
			places[m.Param] = region.Place{Buffer: buffer.Members[0].Param, Offset: m.Offset}
		}
	}
	return places
}

// proofKey writes out everything on which a proof depends.
func (ch *chooser) proofKey(places []region.Place) string {
	key := make([]byte, 0, 128)
	add := func(numbers ...int64) {
		for _, n := range numbers {
			key = binary.AppendVarint(key, n)
		}
	}
	s := &ch.launchShape
	add(int64(s.Dims))
	add(s.Global[:]...)
	add(s.Local[:]...)
	add(s.Offset[:]...)
	for i := range ch.args {
		switch a := &ch.args[i]; {
		case a.kind == valueArg && ch.kernel.facts[i].shapes:
			key = append(key, a.bytes()...)
		case a.kind == imageArg:
			add(s.Args[i].Image[:]...)
		}
		add(int64(places[i].Buffer), places[i].Offset)
	}
	return string(key)
}

func (ch *chooser) needsWarp() bool { return ch.kernel.NeedsWarp || ch.race() != "" }

// keepToWarps leaves out, by giving them a reason, all devices but the GPUs that are not left
// out yet: the discrete ones if there are any, since the warps of others may be narrower.
// Without a GPU it leaves out none. It reports whether it left out any.
func (e *engine) keepToWarps(leftOut []string) bool {
	const (
		other = iota
		integratedGPU
		discreteGPU
	)
	ranks := make([]int, len(leftOut))
	for d, reason := range leftOut {
		switch {
		case reason != "" || e.described[d].Type != "gpu":
			ranks[d] = other
		case e.devices[d].Info.UnifiedMemory:
			ranks[d] = integratedGPU
		default:
			ranks[d] = discreteGPU
		}
	}
	best, changed := slices.Max(ranks), false
	for d, rank := range ranks {
		if leftOut[d] == "" && rank < best {
			leftOut[d] = "the kernel may lean on a GPU's warp"
			changed = true
		}
	}
	return changed
}

// warpDevice returns the place among the usable devices of a GPU that keepToWarps would
// keep, or -1 if it would keep them all.
func (ch *chooser) warpDevice() int {
	leftOut := slices.Clone(ch.leftOut)
	if !ch.engine.keepToWarps(leftOut) {
		return -1
	}
	return slices.IndexFunc(ch.usable, func(d int) bool { return leftOut[d] == "" })
}
