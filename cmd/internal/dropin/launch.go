package dropin

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/compiler/artifact"
	hpart "github.com/hpart/hpart/runtime"
)

// A launch is a kernel that has been enqueued.
type launch struct {
	*function
	*binding
	over hpart.Range
	// passing says why the launch goes to the best device's driver, or is "".
	passing string
	// strays says that the runtime has refused it, as a rule for going outside a buffer.
	strays bool
	// passedIn counts the bytes that were copied to mirrors.
	passedIn int64
	report   *hpart.Report
}

// rangeArgs is the parameters that give a range.
type rangeArgs struct {
	dims                  uint32
	offset, global, local *int
}

func enqueueNDRangeKernel(a struct {
	queue, kernel handle
	rangeArgs
	waits
}) error {
	return enqueueKernel(cl.CommandNdrangeKernel, a.queue, a.kernel, a.rangeArgs, a.waits)
}

func enqueueTask(a struct {
	queue, kernel handle
	waits
}) error {
	one := 1
	return enqueueKernel(cl.CommandTask, a.queue, a.kernel, rangeArgs{dims: 1, global: &one, local: &one}, a.waits)
}

func enqueueKernel(kind uint32, queueHandle, kernelHandle handle, r rangeArgs, w waits) error {
	c, err := newCommand(queueHandle, w)
	if err != nil {
		return err
	}
	k, err := find[*kernel](kernelHandle)
	if err != nil {
		return err
	}
	if k.program.context != c.context {
		return cl.InvalidContext
	}
	l := &launch{function: k.function, binding: k.binding(), passing: k.refusal}
	l.over, err = r.check(k.function)
	if err != nil {
		return err
	}
	err = l.check()
	if err != nil {
		return err
	}
	if l.over.Global[0] == 0 {
		return c.enqueue(kind, false, work{})
	}
	if l.shares && l.passing == "" {
		l.passing = "it uses shared virtual memory"
	}
	return c.enqueue(kind, false, work{launch: l, holds: l.holds})
}

// check returns the zero range for one without work-items.
func (a rangeArgs) check(f *function) (r hpart.Range, err error) {
	if a.dims < 1 || a.dims > 3 {
		return r, cl.InvalidWorkDimension
	}
	dims := int(a.dims)
	for i, given := range [...]*int{a.global, a.local, a.offset} {
		if given != nil {
			copy([...][]int{r.Global[:], r.Local[:], r.Offset[:]}[i], unsafe.Slice(given, dims))
		}
	}
	switch {
	case slices.Min(r.Global[:]) < 0:
		return r, cl.InvalidGlobalWorkSize
	case slices.Min(r.Offset[:]) < 0:
		return r, cl.InvalidGlobalOffset
	case slices.Min(r.Global[:dims]) == 0:
		return hpart.Range{}, nil
	case a.local == nil && f.RequiredLocal[0] == 0:
		return r, nil
	case a.local == nil:
		copy(r.Local[:dims], f.RequiredLocal[:])
	}
	return r, checkGroup(f, &r, dims)
}

// checkGroup leaves the kernel's own limit to the devices, since some run larger groups than they report.
func checkGroup(f *function, r *hpart.Range, dims int) error {
	group := [3]int{1, 1, 1}
	for dim, size := range r.Local[:dims] {
		if size <= 0 {
			return cl.InvalidWorkGroupSize
		}
		if size > machine.limits.groupSizes[dim] {
			return cl.InvalidWorkItemSize
		}
		if r.Global[dim]%size != 0 {
			return cl.InvalidWorkGroupSize
		}
		group[dim] = size
	}
	if group[0]*group[1]*group[2] > machine.limits.group || f.RequiredLocal[0] != 0 && group != f.RequiredLocal {
		return cl.InvalidWorkGroupSize
	}
	return nil
}

// start leaves a kernel that prints to run alone, so that its lines keep their place.
func (l *launch) start(ctx *hpart.Context) *hpart.Job {
	if l.passing != "" || l.prints {
		return nil
	}
	return l.submit(ctx)
}

// submit returns nil, and notes why, if the runtime refuses a launch that the driver may yet run.
func (l *launch) submit(ctx *hpart.Context) *hpart.Job {
	mirroring.RLock()
	defer mirroring.RUnlock()
	var few [8]hpart.Arg
	args := few[:0]
	for i := range l.args {
		args = append(args, l.args[i].forRuntime())
		if m := l.args[i].memory; m != nil && m.root().mirror != nil {
			m.at(m.bytes()).recall(accessFor(l.mayWrite(i)))
		}
	}
	if machine.tally.detailed {
		l.report = new(hpart.Report)
		ctx = ctx.With(hpart.Overrides{Report: l.report})
	}
	job := ctx.Submit(l.taken, l.over, args...)
	err := job.Refusal()
	if err == nil {
		return job
	}
	// Program-scope variables would exist twice.
	if errors.Is(err, hpart.ErrDataLost) || machine.best == nil || l.analysis.KeepsState {
		return l.fail(ctx, err)
	}
	l.passing = strings.TrimPrefix(err.Error(), "kernel "+l.name+": ")
	l.strays = true
	return nil
}

// fail returns a job that fails in the place of a launch which has not run, and so loses what
// that may write. Whatever reads its results then fails too. It needs mirroring held.
func (l *launch) fail(ctx *hpart.Context, err error) *hpart.Job {
	var results []hpart.Use
	for i := range l.args {
		if m := l.args[i].memory; m != nil && l.mayWrite(i) {
			m.at(m.bytes()).recall(hpart.Write)
			results = append(results, hpart.Overwrites(m.bytes()))
		}
	}
	return ctx.Go(func() error { return err }, results...)
}

// mayWrite reports whether the kernel may write the memory that is its i-th argument. Drivers
// let a kernel write one that is CL_MEM_READ_ONLY.
func (l *launch) mayWrite(i int) bool {
	writable := l.args[i].memory.flags&cl.MemReadOnly == 0
	if l.analysis == nil {
		return writable
	}
	writes := func(a artifact.Access) bool { return a.Param == i && a.Kind != artifact.Read }
	return writable && !l.analysis.Params[i].ReadOnly || slices.ContainsFunc(l.analysis.Accesses, writes)
}

func (l *launch) runAlone() error {
	if l.passing == "" {
		if job := l.submit(machine.untimed); job != nil {
			return job.Wait()
		}
	}
	err := l.passThrough()
	if err == nil {
		return nil
	}
	err = fmt.Errorf("kernel %s, which was passed to %s (%s): %w", l.name, machine.best.name, l.passing, err)
	mirroring.RLock()
	job := l.fail(machine.untimed, err)
	mirroring.RUnlock()
	_ = job.Wait() // its error has only been wrapped
	return err
}
