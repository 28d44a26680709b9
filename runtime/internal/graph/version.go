package graph

import (
	"slices"

	"github.com/hpart/hpart/compiler/region"
)

// Where a kernel's regions depend on a buffer's contents, as on a sparse matrix's index,
// a plan is good for as long as those contents are the same.

// Version returns a number for a view's contents. No other bytes have it, and nor do these
// once they may have changed. Settled says that no open operation is to change them, so
// that ReadContents waits for nothing but copies. Ordinary and adopted memory, which the
// program may change unseen, is never settled. The caller must hold the Lock.
func (g *Graph) Version(v View) (version uint64, settled bool) {
	b := v.Buffer
	if b == nil || b.home != nil {
		return 0, false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	p := v.part()
	if p.version == 0 {
		g.versions++
		p.version, b.versioned = g.versions, true
	}
	if g.isBeingWritten(p) {
		for _, dev := range g.devices {
			g.poll(dev)
		}
	}
	return p.version, !g.isBeingWritten(p)
}

// isBeingWritten reports whether ReadContents could have to wait for more than copies: for an
// operation that gives the part new contents, or for a task of the user's.
func (g *Graph) isBeingWritten(p *part) bool {
	if slices.ContainsFunc(p.buffer.patterns, (*pattern).isPending) {
		return true
	}
	for _, other := range p.near {
		for at := range other.in {
			// Storing an image takes the place of the kernel that wrote it.
			writer := other.in[at].writer
			if writer.isOpen() && (writer.works || writer.step == imageStep || g.awaitsUser()) {
				return true
			}
		}
	}
	return g.awaitsUser() && len(p.missing(host)) > 0 && p.isHeldUp(host, true)
}

// changed notes that a part's bytes have new contents.
func (p *part) changed() {
	if p.buffer.versioned || p.buffer.readInPlace {
		for _, other := range p.near {
			other.version = 0
			other.readInPlace = false
		}
	}
}

// ReadContents brings a managed view's bytes home, where they stay right until the caller,
// who must hold the Lock, submits something.
func (g *Graph) ReadContents(v View) error {
	use := hostUse{buffer: v.Buffer, set: region.Set{v.span()}, read: true}
	return Lost(g.Wait(g.task(nil, []hostUse{use}, nil, &acquisition)))
}
