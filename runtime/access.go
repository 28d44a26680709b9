package hpart

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/graph"
)

// Access is what the host does with some memory.
type Access int

// The kinds of access.
const (
	// Read leaves the devices' copies valid.
	Read Access = iota + 1
	// Write reads and writes.
	Write
	// Overwrite writes every byte before it reads any, so nothing is fetched.
	Overwrite
)

// A Use is memory that the host needs, for [Context.Acquire] or [Context.Go].
type Use struct {
	data          unsafe.Pointer
	size, element int
	access        Access
	// If tiled, only the first width of every pitch elements count.
	tiled        bool
	width, pitch int
}

func useOf[T any](s []T, access Access) Use {
	var element T
	size := int(unsafe.Sizeof(element))
	return Use{data: unsafe.Pointer(unsafe.SliceData(s)), size: len(s) * size, element: size, access: access}
}

// Reads says that the host reads s.
func Reads[T any](s []T) Use { return useOf(s, Read) }

// Writes says that the host reads and writes s.
func Writes[T any](s []T) Use { return useOf(s, Write) }

// Overwrites says that the host writes all of s, and needs none of its contents.
func Overwrites[T any](s []T) Use { return useOf(s, Overwrite) }

// RawUse is a use of size bytes at p.
func RawUse(p unsafe.Pointer, size int, access Access) Use {
	return Use{data: p, size: size, element: 1, access: access}
}

// Rows narrows a use to the first width of every pitch elements, such as a tile of a
// matrix whose rows are pitch long. The elements of a [RawUse] are bytes.
func (u Use) Rows(width, pitch int) Use {
	u.tiled, u.width, u.pitch = true, width, pitch
	return u
}

func (u *Use) check() error {
	switch {
	case u.access < Read || u.access > Overwrite:
		return errors.New("its access is none of Read, Write and Overwrite")
	case u.size < 0 || u.size > maxItems:
		return fmt.Errorf("%d is not a size", u.size)
	case u.size > 0 && u.data == nil:
		return fmt.Errorf("it is a null pointer to %d bytes", u.size)
	case u.tiled && (u.width < 0 || u.pitch < max(u.width, 1)):
		return fmt.Errorf("rows of %d cannot lie %d apart", u.width, u.pitch)
	}
	return nil
}

// set returns the use's bytes, which start at an offset.
func (u *Use) set(offset int64) region.Set {
	end, count := offset+int64(u.size), u.size/u.element
	if !u.tiled || u.width == u.pitch {
		return region.Set{{Start: offset, End: end}}
	}
	var rows []region.Span
	for at := offset; at < end; at += int64(min(u.pitch, count) * u.element) {
		rows = append(rows, region.Span{Start: at, End: min(at+int64(min(u.width, count)*u.element), end)})
	}
	return region.NewSet(rows...)
}

// Acquire gives the host access to managed memory. It waits for the earlier launches
// and tasks that conflict with the uses, and brings stale bytes home. The access lasts
// until a later launch has those bytes in an argument, or a task in a use; nothing has
// to be released.
//
// If what should have produced the bytes failed, the error wraps that failure and
// [ErrDataLost], until they are overwritten. Ordinary memory is not moved, and
// like adopted memory it counts as lost only until [Context.Wait] or the job's own Wait.
func (c *Context) Acquire(uses ...Use) error {
	e, err := c.enter()
	if err != nil {
		return err
	}
	defer e.leave()
	// The devices' copies are given up only once the host has its own.
	if slices.ContainsFunc(uses, func(u Use) bool { return u.access != Read }) {
		if err := c.acquire(uses, true); err != nil || e.grant(uses) {
			return err
		}
	}
	return c.acquire(uses, false)
}

// grant ends an Acquire that has fetched its bytes, unless that needs an operation. A
// device may be idle until the caller's next launch, so this is worth a path of its own.
func (e *engine) grant(uses []Use) bool {
	var few [8]graph.Claim
	claims := few[:0]
	for i := range uses {
		u := &uses[i]
		if u.size == 0 {
			continue
		}
		view, _, _ := e.pinned.find(unsafe.Slice((*byte)(u.data), u.size))
		if view.Buffer == nil || u.tiled {
			return false
		}
		span := region.Span{Start: view.Offset, End: view.Offset + int64(u.size)}
		claims = append(claims, graph.Claim{Buffer: view.Buffer, Span: span, Read: u.access != Overwrite, Write: u.access != Read})
	}
	defer e.unlockGraph()
	return e.lockGraph().Grant(claims)
}

func (c *Context) acquire(uses []Use, onlyFetch bool) error {
	job, err := c.task(nil, uses, onlyFetch)
	if err != nil {
		return err
	}
	return lost(job.wait())
}

// Go queues a task for the host. It begins once the earlier launches and tasks that
// conflict with its uses have ended and its bytes are home, and later ones that
// conflict wait for it. It runs on a goroutine of its own, and must not call the
// context. If it fails or panics, the bytes that it writes count as lost.
//
// A wrong use is known at once, from [Job.Err], and also reaches Wait.
func (c *Context) Go(task func() error, uses ...Use) *Job {
	e, err := c.enter()
	if err != nil {
		return failedJob(err)
	}
	var job *Job
	if task == nil {
		err = errors.New("the task is nil")
	} else {
		job, err = c.task(recovering(task), uses, false)
	}
	defer e.leave()
	if err != nil {
		e.lockGraph().Refuse(err)
		e.unlockGraph()
		return failedJob(err)
	}
	e.throttle()
	return job
}

// recovering makes a task's panic its error, since no caller could recover it.
func recovering(task func() error) func() error {
	return func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the task panicked: %v\n%s", cause, debug.Stack())
			}
		}()
		return task()
	}
}

// task submits work for the host, or with none an access of the caller's.
func (c *Context) task(work func() error, uses []Use, onlyFetch bool) (*Job, error) {
	e, job := c.engine, &Job{attended: work == nil}
	managed := make([]graph.Use, 0, len(uses))
	for i := range uses {
		u := &uses[i]
		if err := u.check(); err != nil {
			return nil, fmt.Errorf("use %d: %w", i+1, err)
		} else if u.size == 0 {
			continue
		}
		memory := unsafe.Slice((*byte)(u.data), u.size)
		view, _, err := e.pinned.find(memory)
		switch {
		case err != nil:
			return nil, fmt.Errorf("use %d: %w", i+1, err)
		case view.Buffer == nil:
			job.touched = append(job.touched, touch{memory, u.access != Read, u.access == Overwrite && !u.tiled})
		case work == nil && u.access != Read && view.Buffer.Home() >= 0:
			return nil, fmt.Errorf("use %d: an adopted buffer cannot be acquired for writing; write it with OpenCL, or in a task", i+1)
		default:
			if view.Buffer.Home() >= 0 && u.access != Read {
				job.adopted = append(job.adopted, graph.Use{Buffer: view.Buffer, Set: u.set(view.Offset)})
			}
			managed = append(managed, graph.Use{Buffer: view.Buffer, Set: u.set(view.Offset), Read: u.access != Overwrite, Write: u.access != Read && !onlyFetch})
		}
	}
	name := "task"
	if work == nil {
		name = ""
	}
	job.graph = e.lockGraph()
	defer e.unlockGraph()
	order := graph.Order{Unheld: work != nil}
	e.jobs.join(job, &order)
	job.op = job.graph.Task(name, work, managed, &order)
	return job, nil
}

// Async returns a view of c on which Run, and so every launcher, returns once the
// launch is queued. Launches are then ordered by the bytes that they touch, and give
// the results of running one after another. Ordinary memory among the arguments must
// be left alone until Wait or Acquire.
//
// A wrong argument is reported at once. A later failure reaches Wait, and whoever
// waits for anything that needs the launch's results.
func (c *Context) Async() *Context {
	if c == nil {
		return nil
	}
	o := c.overrides
	o.Async = true
	return c.With(o)
}

// Wait returns once all that has been queued has ended. It moves no data. Its error
// is the first failure of a task, or of a launch on an [Context.Async] view, since
// the last Wait. Afterwards no ordinary or adopted memory counts as lost.
func (c *Context) Wait() error {
	e, err := c.enter()
	if err != nil {
		return err
	}
	defer e.leave()
	jobs := e.jobs.all()
	if g := e.managed.graph.Load(); g != nil {
		err = lostOnDevice(g.WaitAll())
		g.Forgive(e.pinned.adoptedBuffers())
	}
	awaitJobs(jobs)
	e.jobs.forgive(nil)
	return err
}

// lost marks a failure in the graph, after which bytes are missing.
func lost(err error) error {
	if err == nil || errors.Is(err, ErrDataLost) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrDataLost, err)
}

// lostOnDevice is lost for a device's failure or a kernel's, and leaves a task's own as it is.
func lostOnDevice(err error) error {
	if err == nil {
		return nil
	}
	var stray *graph.StrayError
	if failedDevice(err) >= 0 || errors.As(err, &stray) {
		return lost(err)
	}
	return err
}

// failedDevice returns the device that a failure in the graph names, or -1.
func failedDevice(err error) int {
	if err == nil {
		return -1
	}
	if failure := (*graph.DeviceError)(nil); errors.As(err, &failure) {
		return failure.Device
	}
	return -1
}
