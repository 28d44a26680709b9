package hpart

import (
	"unsafe"

	"github.com/hpart/hpart/runtime/internal/graph"
)

// Access is what the host does with some memory.
type Access int

// The kinds of access.
const (
	// Read leaves the devices' copies valid.
	Read = Access(graph.Read)
	// Write reads and writes.
	Write = Access(graph.Write)
	// Overwrite writes every byte before it reads any, so nothing is fetched.
	Overwrite = Access(graph.Overwrite)
)

// A Use is memory that the host needs, for [Context.Acquire] or [Context.Go].
type Use struct{ use graph.Use }

func useOf[T any](s []T, access Access) Use {
	u := RawUse(unsafe.Pointer(unsafe.SliceData(s)), len(s)*sizeOf[T](), access)
	u.use.Element = sizeOf[T]()
	return u
}

// Reads says that the host reads s.
func Reads[T any](s []T) Use { return useOf(s, Read) }

// Writes says that the host reads and writes s.
func Writes[T any](s []T) Use { return useOf(s, Write) }

// Overwrites says that the host writes all of s, and needs none of its contents.
func Overwrites[T any](s []T) Use { return useOf(s, Overwrite) }

// RawUse is a use of size bytes at p.
func RawUse(p unsafe.Pointer, size int, access Access) Use {
	return Use{graph.Use{Data: p, Size: size, Element: 1, Access: graph.Access(access)}}
}

// Rows narrows a use to the first width of every pitch elements, such as a tile of a
// matrix whose rows are pitch long. The elements of a [RawUse] are bytes.
func (u Use) Rows(width, pitch int) Use {
	u.use.Tiled, u.use.Width, u.use.Pitch = true, width, pitch
	return u
}

func appendUses(all []graph.Use, uses []Use) []graph.Use {
	for _, u := range uses {
		all = append(all, u.use)
	}
	return all
}

// Acquire gives the host access to managed memory. It waits for the earlier jobs that
// conflict with the uses, and brings stale bytes home. The access lasts until a later
// job has those bytes in an argument or a use; nothing has to be released.
//
// If what should have produced the bytes failed, the error wraps that failure and
// [ErrDataLost], until they are overwritten. Ordinary memory is not moved, and
// like adopted memory it counts as lost only until [Context.Wait] or the job's own Wait.
func (c *Context) Acquire(uses ...Use) error {
	e, err := c.enter()
	if err != nil {
		return err
	}
	defer e.Leave()
	return e.Graph.Acquire(appendUses(make([]graph.Use, 0, 8), uses))
}

// Go queues a task for the host. It begins once the earlier jobs that conflict with its
// uses have ended and its bytes are home, and later ones that conflict wait for it. It
// runs on a goroutine of its own, and must not call the context. If it fails or panics,
// the bytes that it writes count as lost.
//
// A wrong use is known at once, from [Job.Err], and also reaches Wait.
func (c *Context) Go(task func() error, uses ...Use) *Job {
	return c.queue(func(g *graph.Graph) *graph.Op { return g.Go(task, appendUses(nil, uses), c.order) })
}

// Async returns a view of c on which Run, and so every launcher, returns once the
// launch is queued. Launches are then ordered by the bytes that they touch, and give
// the results of running one after another. Ordinary memory among the arguments must
// be left alone until Wait or Acquire.
//
// A wrong argument is reported at once. A later failure reaches Wait, and whoever
// waits for anything that needs the launch's results.
func (c *Context) Async() *Context {
	return c.view(func(v *Context) { v.overrides.Async = true })
}

// Wait returns once all that has been queued has ended. It moves no data. Its error is
// the first failure of a task, a copy, a fill, or a launch on an [Context.Async] view,
// since the last Wait. Afterwards no ordinary or adopted memory counts as lost.
func (c *Context) Wait() error {
	e, err := c.enter()
	if err != nil {
		return err
	}
	defer e.Leave()
	return e.Graph.WaitAll()
}
