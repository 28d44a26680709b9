package graph

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
)

// A program that writes a kernel's inputs, runs it and reads its results pays for those copies
// at every launch, and they decide where it should run. Only the writes come before the launch,
// so the reads are taken to be those that followed the kernel's last one.

// A transit is what the user's copies have done with a buffer since a launch last used it.
// Whoever holds the graph's Lock may use it.
type transit struct {
	// kernel is that launch's, or nil if there has been none.
	kernel *artifact.Kernel
	// device is the one that ran all of it, or nil.
	device *deviceState
	// in and out count the bytes that have come from memory that stays on the host, and gone there.
	in, out int64
}

func noteCopy(to, from *View, bytes int64) {
	if to.Buffer != nil && from.onHost {
		to.Buffer.transit.in += bytes
	}
	if from.Buffer != nil && to.onHost {
		from.Buffer.transit.out += bytes
	}
}

func (g *Graph) noteLaunch(l *Launch, views []View) {
	t := transit{kernel: l.Kernel}
	if first := l.Parts[0].Device; first == l.Parts[len(l.Parts)-1].Device {
		t.device = g.devices[first]
	}
	for i := range views {
		views[i].Buffer.transit = t
	}
}

// noteFill takes a buffer that is filled all over for a new one, which is likely to go the same way.
func noteFill(b *Buffer, set region.Set) {
	if len(set) == 1 && set[0] == b.all() {
		b.transit = transit{device: b.transit.device}
	}
}

// Transit returns the bytes that were copied in for a launch, and those that are likely to be
// copied out after it. The caller must hold the Lock.
func Transit(k *artifact.Kernel, views []View) (in, out int64) {
	var unused int64
	for i := range views {
		v := &views[i]
		if v.Buffer == nil {
			continue
		}
		t, size := &v.Buffer.transit, int64(len(v.Host))
		in += min(t.in, size)
		if v.Written && t.kernel == k {
			out += min(t.out, size)
		} else if v.Written && t.kernel == nil {
			unused += size
		}
	}
	if in > 0 { // a new buffer beside new inputs is for results
		out += unused
	}
	return in, out
}
