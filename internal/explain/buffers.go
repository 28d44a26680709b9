package explain

import (
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/dryrun"
)

// A Buffer is the account of a buffer or image argument.
type Buffer struct {
	Name     string `json:"name"`
	Strategy string `json:"strategy"`
	// WholeMerge says that a write can land anywhere, so that all of the buffer is merged.
	WholeMerge bool     `json:"whole_merge"`
	Regions    []Region `json:"regions"`
	// Notes are what slows a split.
	Notes []artifact.Note `json:"notes,omitempty"`
	// Bytes is what a launch touches, if one was given.
	Bytes *Bytes `json:"bytes,omitempty"`

	param                 int
	readNotes, mergeNotes []artifact.Note
	blocker               *artifact.Note
}

// Bytes counts the bytes of a buffer that a whole launch touches.
type Bytes struct {
	Size      int64 `json:"size"`
	Read      int64 `json:"may_read"`
	Write     int64 `json:"may_write"`
	MustWrite int64 `json:"must_write"`
}

// accessesTo returns the accesses that make up the regions of a parameter.
func accessesTo(k *artifact.Kernel, param int) (accesses []*artifact.Access) {
	for i := range k.Accesses {
		if a := &k.Accesses[i]; a.Param == param && !a.Covered {
			accesses = append(accesses, a)
		}
	}
	return accesses
}

// expectedBuffers gives the account of each buffer and image, with the strategy of usual launches.
func expectedBuffers(k *artifact.Kernel, p *printer) []Buffer {
	buffers, cuts := []Buffer{}, &halves{kernel: k}
	oneGroup := isForOneGroup(k)
	for i := range k.Params {
		param := &k.Params[i]
		if !param.IsBuffer() && param.Kind != artifact.Image {
			continue
		}
		accesses := accessesTo(k, i)
		b := Buffer{Name: param.Name, Strategy: unused, Regions: p.regions(accesses), param: i}
		j := judge{kernel: k, param: param, buffer: &b, halves: cuts, oneGroup: oneGroup}
		j.judge(accesses)
		b.Notes = slices.Concat(b.readNotes, b.mergeNotes)
		buffers = append(buffers, b)
	}
	return buffers
}

// plan replaces what is expected of the buffers by what the runtime's planner makes of a launch.
func (account *Kernel) plan(k *artifact.Kernel, launch *region.Launch, onePiece bool) error {
	sharings, obstacle, err := dryrun.Plan(k, launch, onePiece)
	if err != nil {
		return err
	}
	footprints := region.New(k, launch).Footprints(launch.Whole())
	for i := range account.Buffers {
		b := &account.Buffers[i]
		b.Bytes = bytesOf(footprints[b.param], launch.Args[b.param].Size)
		b.follow(sharings[b.param], accessesTo(k, b.param))
		switch {
		case obstacle == nil || obstacle.Param != b.param:
			b.blocker = nil
		case b.blocker == nil:
			b.blocker = &obstacle.Note
		}
		if b.blocker != nil {
			b.Strategy = single
		}
	}
	return nil
}

// follow takes the planner's strategy, and keeps the notes that go with it.
func (b *Buffer) follow(s dryrun.Sharing, accesses []*artifact.Access) {
	b.Strategy = s.Strategy
	b.WholeMerge = s.Merged > 0 && s.Merged >= b.Bytes.Size
	write := slices.IndexFunc(accesses, func(a *artifact.Access) bool { return a.Kind != artifact.Read })
	switch {
	case s.Strategy != merge:
		b.mergeNotes = nil
	case b.mergeNotes == nil && write >= 0:
		addNote(&b.mergeNotes, accesses[write], "check that the sizes, pitches and offsets keep the work-groups' parts apart",
			"in this launch several work-groups may write the same %d bytes of %s, so these are merged", s.Merged, b.Name)
	}
	b.Notes = slices.Concat(b.readNotes, b.mergeNotes)
}

func bytesOf(f region.Footprint, size int64) *Bytes {
	for _, a := range f.Atomics {
		f.Read = f.Read.Union(a.Bytes)
		f.Write = f.Write.Union(a.Bytes)
	}
	return &Bytes{size, f.Read.Bytes(), f.Write.Bytes(), f.MustWrite.Bytes()}
}
