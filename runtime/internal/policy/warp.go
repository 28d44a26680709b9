package policy

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/model"
)

// A proofCache has, for a kernel's launches, why each may rely on work-items running in
// step, or "". One proof serves the shapes of all splits and schedulers.
type proofCache struct {
	mu    sync.Mutex
	races map[string]string
}

// maxProofs is how many a kernel keeps.
const maxProofs = 1 << 12

// race says why the launch may rely on work-items running in step, or "" if it is proved not to.
func (p *planner) race() string {
	key := p.launch.AppendKey(nil)
	for _, size := range p.local {
		key = binary.AppendVarint(key, size)
	}
	cache := &p.kernel.proofs
	cache.mu.Lock()
	defer cache.mu.Unlock()
	reason, ok := cache.races[string(key)]
	if ok {
		return reason
	}
	sizes := p.sizes
	sizes.Places = p.launch.Places()
	for _, variant := range p.launch.Kernel.Variants {
		if note := region.Race(variant, &sizes); note != nil {
			reason = note.String()
			break
		}
	}
	if cache.races == nil || len(cache.races) == maxProofs {
		cache.races = map[string]string{}
	}
	cache.races[string(key)] = reason
	return reason
}

// keepToWarps leaves out, by giving them a reason, all devices but the GPUs that are not left
// out yet: the discrete ones if there are any, since the warps of others may be narrower.
// Without a GPU it leaves out none. It reports whether it left out any.
func keepToWarps(devices []Device, leftOut []string) bool {
	const (
		other = iota
		integratedGPU
		discreteGPU
	)
	ranks := make([]int, len(devices))
	for d := range devices {
		switch {
		case leftOut[d] != "" || devices[d].Type != model.GPU:
			ranks[d] = other
		case devices[d].Integrated:
			ranks[d] = integratedGPU
		default:
			ranks[d] = discreteGPU
		}
	}
	best := slices.Max(ranks)
	changed := false
	for d, rank := range ranks {
		if leftOut[d] == "" && rank < best {
			leftOut[d] = "the kernel may lean on a GPU's warp"
			changed = true
		}
	}
	return changed
}
