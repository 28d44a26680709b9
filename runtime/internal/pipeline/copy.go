package pipeline

import (
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/transfer"
)

// A boundCopy is one of the plan's copies, bound to memory at both ends.
type boundCopy struct {
	// Staged has the host's end, and the copy's place in staging once it is in a batch.
	transfer.Staged
	// private says that the host's end is a private copy, and not the caller's memory.
	private bool
	piece   *piece
	// placement is the device's end.
	placement *placement
	// direct says that the copy needs no staging.
	direct bool
	// mapped says that no command makes the copy: the kernel's own loads or stores cross the link.
	mapped bool
	// dropped says that what was downloaded is not to be trusted, and stays in the staging.
	dropped bool
}

// stagingAlign suits copy engines, and is a multiple of the alignment that kernels may count on.
const stagingAlign = 256

func alignStaging(size int64) int64 { return (size + stagingAlign - 1) &^ (stagingAlign - 1) }

// isStaged reports whether the host must pack or unpack the copy.
func (c *boundCopy) isStaged() bool { return !c.direct && !c.dropped }

// appendUploads adds a copy like c for each of a use's uploads.
func (c boundCopy) appendUploads(copies []boundCopy, use *plan.Use) []boundCopy {
	for i := range use.In {
		c.Copy = &use.In[i]
		copies = append(copies, c)
	}
	return copies
}

// appendDownloads adds a copy like c for each of a use's downloads. One that carries the gaps
// between its runs is staged, so that the gaps do not land on the host.
func (c boundCopy) appendDownloads(copies []boundCopy, use *plan.Use) []boundCopy {
	direct := c.direct
	for i := range use.Out {
		c.Copy = &use.Out[i]
		c.direct = direct && (c.mapped || c.Runs == nil)
		copies = append(copies, c)
	}
	return copies
}

// deviceOffset returns where the copy starts in its placement.
func (c *boundCopy) deviceOffset() int64 { return c.Offset - c.placement.origin }

// allotStaging gives the copy staging from an offset on, aligned as the copy is on the
// device. For the copy kernel, each row must be.
func (c *boundCopy) allotStaging(from int64, forCopyKernel bool) {
	c.At = from + (c.deviceOffset()-from)&(stagingAlign-1)
	c.Stride = c.Width
	if forCopyKernel && c.Rows > 1 && c.Width >= device.MinStripWidth {
		c.Stride += (c.Pitch - c.Width) % device.CellBytes
	}
}

// inMapping returns a mapped copy with its staging, given where its piece's mappings start in the staging.
func (c boundCopy) inMapping(mappings int64) boundCopy {
	c.At = mappings + c.placement.mapping.Start + c.deviceOffset()
	c.Stride = c.Pitch
	return c
}

// emptied returns a list with no copies, and no references left to the caller's memory.
func emptied(copies []boundCopy) []boundCopy {
	clear(copies)
	return copies[:0]
}

func totalBytes(copies []boundCopy) (total int64) {
	for i := range copies {
		total += copies[i].Bytes()
	}
	return total
}
