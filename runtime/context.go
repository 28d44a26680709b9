package hpart

import (
	"errors"

	"github.com/hpart/hpart/runtime/internal/dispatch"
	"github.com/hpart/hpart/runtime/internal/graph"
	"github.com/hpart/hpart/runtime/internal/machine"
	"github.com/hpart/hpart/runtime/internal/telemetry"
)

// A Context runs kernels on a set of devices. It is safe for concurrent use.
type Context struct {
	engine *dispatch.Engine
	// options are complete, and their Split, like that of overrides, reaches every device.
	options   *Options
	overrides Overrides
	order     graph.Order // from After and Timed
}

// Open returns a context. Devices are prepared when a launch first uses them.
func Open(opts Options) (*Context, error) {
	if err := opts.complete(); err != nil {
		return nil, err
	}
	m, err := machine.Open(opts.forMachine())
	if err != nil {
		return nil, err
	}
	c := &Context{options: &opts}
	if err := c.openEngine(m); err != nil {
		m.Close()
		return nil, errors.Join(err, m.Log.Close())
	}
	return c, nil
}

func (c *Context) openEngine(m *machine.Machine) (err error) {
	o := c.options
	o.Split = m.FullSplit(o.Split)
	if err := checkSplit(o.Split, len(m.Devices)); err != nil {
		return err
	}
	m.Log, err = telemetry.OpenLog(o.Log)
	if err != nil {
		return err
	}
	config := dispatch.Config{Model: o.Model, Trace: o.Trace, Learned: o.Learned, Adapt: o.Adapt != AdaptOff, Search: searches[o.Adapt], Cut: o.Cut}
	if m.Log != nil {
		config.LogReporter = logReporter{}
	}
	c.engine, err = dispatch.Open(m, config)
	return err
}

// enter keeps the context open until the engine's Leave.
func (c *Context) enter() (*dispatch.Engine, error) {
	if c == nil || c.engine == nil {
		return nil, errors.New("the context was not opened")
	}
	return c.engine, c.engine.Enter()
}

// Close waits for running launches and frees everything, memory from Alloc too.
// Its error includes what [Context.Wait] would return. Closing again does nothing.
func (c *Context) Close() error {
	if c == nil || c.engine == nil {
		return nil
	}
	return c.engine.Close()
}

// With returns a view of c whose launches follow o. It shares all else with c,
// and needs no Close of its own.
func (c *Context) With(o Overrides) *Context {
	if c == nil || c.engine == nil {
		return c
	}
	o.Split = c.engine.FullSplit(o.Split)
	return &Context{engine: c.engine, options: c.options, overrides: o, order: c.order}
}

// Forget drops all that the context has learned from the times of launches, its own and those
// of earlier processes, so that each starts again from the model's choice. Built programs and
// memory stay.
func (c *Context) Forget() {
	if c != nil && c.engine != nil {
		c.engine.Policy.Forget()
	}
}

// SaveLearned appends to a sweep file, for "hpart train", a row for each shape of
// launch that has been timed since the last save. A row holds the compiled program,
// the sizes, and those scalars on which indices or loops depend. On managed memory its
// times are those of single devices, without transfers. The empty path stands for
// Options.Learned, and saves nothing if that is empty too.
func (c *Context) SaveLearned(path string) error {
	e, err := c.enter()
	if err != nil {
		return err
	}
	defer e.Leave()
	return e.SaveLearned(path)
}
