package dropin

import (
	"cmp"
	"slices"
	"sync"
	"time"

	hpart "github.com/hpart/hpart/runtime"
)

// A pointer that the program gives for a read or a write may lead into a cl_mem's bytes: those
// of a map, or of CL_MEM_USE_HOST_PTR. The program touches them without a word, so no copy
// of them on a device may outlast the command, and none may stand in for them.

// exposed has the memories whose addresses the program knows, in order of address.
var exposed struct {
	sync.RWMutex
	roots []*memory
}

func (m *memory) bytes() []byte { return bytesAt(m.data, m.size+m.slack) }

func findExposed(address uintptr) (int, bool) {
	return slices.BinarySearchFunc(exposed.roots, address, func(m *memory, address uintptr) int { return cmp.Compare(uintptr(m.data), address) })
}

func expose(m *memory) {
	exposed.Lock()
	defer exposed.Unlock()
	if i, found := findExposed(uintptr(m.data)); !found {
		exposed.roots = slices.Insert(exposed.roots, i, m)
	}
}

func conceal(m *memory) {
	exposed.Lock()
	defer exposed.Unlock()
	if i, found := findExposed(uintptr(m.data)); found {
		exposed.roots = slices.Delete(exposed.roots, i, i+1)
	}
}

// exposedIn returns the memories that have some of the program's bytes.
func exposedIn(host []byte) (found []*memory) {
	exposed.RLock()
	defer exposed.RUnlock()
	i, _ := findExposed(start(host))
	for i = max(i-1, 0); i < len(exposed.roots) && uintptr(exposed.roots[i].data) < start(host)+uintptr(len(host)); i++ {
		if shared(host, exposed.roots[i].bytes()) != nil {
			found = append(found, exposed.roots[i])
		}
	}
	return found
}

// managedParts returns those parts of the program's memory that are some cl_mem's.
func managedParts(host []byte) (parts [][]byte) {
	for _, m := range exposedIn(host) {
		parts = append(parts, shared(host, m.bytes()))
	}
	return parts
}

// manage reports whether it has made the program's memory managed. A buffer that the program
// has released may still have it, until its commands are settled and some thread has freed it.
func manage(host []byte) bool {
	const attempts, pause = 100, time.Millisecond
	for attempt := range attempts {
		if hpart.Manage(machine.untimed, host) == nil {
			return true
		}
		if slices.ContainsFunc(exposedIn(host), func(m *memory) bool { return m.referenceCount() > 0 }) {
			break
		}
		if attempt == 0 {
			settleUnheld()
		} else {
			time.Sleep(pause)
		}
	}
	return false
}

// claim queues the host's access to managed bytes.
func claim(ctx *hpart.Context, uses ...hpart.Use) *hpart.Job {
	return ctx.Go(func() error { return nil }, uses...)
}

// keepHome follows a job with a claim on those places that the program may touch without a map: in
// shared virtual memory, and in any memory that it has lent to a device that says it is the host's.
func keepHome(ctx *hpart.Context, job *hpart.Job, places ...place) *hpart.Job {
	var uses []hpart.Use
	for _, p := range places {
		if p.host == p.data && (machine.limits.hostMemory || isShared(p.host)) {
			uses = append(uses, hpart.Writes(hull(p.rect)))
		}
	}
	if uses == nil {
		return job
	}
	return claim(ctx.After(job), uses...)
}

type direction bool

const (
	toHost   direction = false
	toDevice direction = true
)

// transfer returns the work of a copy between a cl_mem's bytes and the program's.
func (p place) transfer(host hpart.Rect, way direction) work {
	managed := p.rect
	queued := func(ctx *hpart.Context) *hpart.Job {
		p.recallForTransfer(host, way)
		parts, own := managedParts(hull(host)), host
		own.OnHost = true
		switch {
		case len(parts) > 0 && managed == host: // OpenCL's way to bring CL_MEM_USE_HOST_PTR up to date
			return claimRows(ctx, managed, way)
		case len(parts) > 0 && (len(parts[0]) < span(host) || overlap(managed, host)):
			return nil
		case way == toDevice:
			return ctx.Copy(managed, own)
		}
		return ctx.Copy(own, managed)
	}
	return work{start: queued, alone: func() error { return copyRows(managed, host, way) }}
}

func (p place) recallForTransfer(host hpart.Rect, way direction) {
	if p.rect != host {
		for _, m := range exposedIn(hull(host)) {
			m.at(shared(hull(host), m.bytes())).recall(hpart.Write)
		}
	}
	if way == toHost {
		p.recall(hpart.Read)
	} else {
		p.recall(hpart.Overwrite)
	}
}

// claimRows ends when the host's bytes are the true ones. To the device, they already are.
func claimRows(ctx *hpart.Context, r hpart.Rect, way direction) *hpart.Job {
	if way == toHost {
		return claim(ctx, hpart.Reads(hull(r)))
	}
	var uses []hpart.Use
	for slice := range r.Depth {
		first := rowAt(r, slice*r.Height)
		uses = append(uses, hpart.Overwrites(hull(r)[start(first)-uintptr(r.Data):][:(r.Height-1)*r.RowPitch+r.Width]).Rows(r.Width, r.RowPitch))
	}
	return claim(ctx, uses...)
}

// copyRows is the slow way of a transfer, for host memory that is only partly managed.
func copyRows(managed, host hpart.Rect, way direction) error {
	uses := []hpart.Use{hpart.Writes(hull(managed))}
	for _, part := range managedParts(hull(host)) {
		uses = append(uses, hpart.Writes(part))
	}
	if way == toHost {
		managed, host = host, managed
	}
	return machine.untimed.Go(func() error {
		for i, to := range rows(managed) {
			copy(to, rowAt(host, i))
		}
		return nil
	}, uses...).Wait()
}

// initialize gives a new memory the program's bytes now.
func (p place) initialize(contents hpart.Rect) error {
	w := p.transfer(contents, toDevice)
	if job := w.startOn(machine.untimed); job != nil {
		return job.Wait()
	}
	return w.alone()
}
