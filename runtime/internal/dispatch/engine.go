// Package dispatch takes a call through the runtime: it binds the launch, asks the policy where
// to run it, hands it to one of the two engines, and tries again without a device that fails.
//
//	Call.Bind -> launch.Launch -> policy.Decide -> pipeline (host to host)
//	                                   ^        -> graph    (resident, queued)
//	                                   +---- Observe <----+
package dispatch

import (
	"cmp"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/graph"
	"github.com/hpart/hpart/runtime/internal/machine"
	"github.com/hpart/hpart/runtime/internal/measured"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/policy"
	"github.com/hpart/hpart/runtime/internal/pool"
	"github.com/hpart/hpart/runtime/internal/telemetry"
	"github.com/hpart/hpart/runtime/internal/tune"
)

// Config is what an engine needs beside its machine.
type Config struct {
	// Model, Trace and Learned are paths, or "".
	Model, Trace, Learned string
	// Adapt, Search and Cut are the policy's.
	Adapt  bool
	Search tune.Search
	Cut    string
	// LogReporter, if not nil, is told of every launch.
	LogReporter Reporter
}

// An Engine is what the views of one context share.
type Engine struct {
	*machine.Machine
	Policy policy.Policy
	Graph  *graph.Graph

	config   Config
	opened   time.Time
	model    *model.Model // the caller's, or nil
	timeline *timeline    // nil unless tracing
	hostLoad telemetry.HostLoad
	blocks   *device.Blocks
	workers  pool.Pool
	calls    sync.Pool
	// pipelines admits a few launches of many pieces at a time, which bounds the queues and
	// the device memory in use.
	pipelines chan struct{}
	queue     queueState
	// launches counts the calls that have begun.
	launches atomic.Int64

	// life is held for reading by every call, and for writing to free things.
	life   sync.RWMutex
	closed bool

	mu       sync.Mutex
	programs map[*Source]*loadedProgram
	kernels  map[*Name]*loadedKernel
}

var errClosed = errors.New("the context is closed")

const (
	maxPipelines  = 4
	maxBlockBytes = 1 << 30
)

// Open returns an engine, which takes over the machine unless it fails.
func Open(m *machine.Machine, config Config) (e *Engine, err error) {
	o := &m.Options
	e = &Engine{
		Machine: m, config: config, opened: time.Now(),
		pipelines: make(chan struct{}, maxPipelines),
		programs:  map[*Source]*loadedProgram{}, kernels: map[*Name]*loadedKernel{},
	}
	if err := e.openFiles(); err != nil {
		return nil, err
	}
	e.blocks = device.NewBlocks(cmp.Or(o.PoolBytes, maxBlockBytes))
	e.Policy = policy.Policy{
		Tuning: plan.DefaultTuning(min(cmp.Or(o.Threads, runtime.GOMAXPROCS(0)), measured.LinkThreads)),
		Adapt:  config.Adapt, Search: config.Search, Cut: config.Cut,
		Reproducible: o.Reproducible, Reference: o.Reference, Discrete: o.Discrete, Tracing: e.timeline != nil,
		Saves:   e.config.Learned != "",
		Network: sync.OnceValue(e.network), FreeCores: e.hostLoad.Free,
	}
	e.openGraph()
	m.MeasureWhenIdle(e.activity, telemetry.IsHostIdle)
	return e, nil
}

func (e *Engine) openFiles() (err error) {
	if e.config.Learned != "" {
		err = telemetry.CheckLearnedFile(e.config.Learned)
	}
	if err == nil && e.config.Model != "" {
		e.model, err = model.Load(e.config.Model)
	}
	if err == nil && e.config.Trace != "" {
		e.timeline, err = openTimeline(e.config.Trace, e.Machine)
	}
	return err
}

func (e *Engine) openGraph() {
	config := graph.Config{
		Devices: e.Devices, Blocks: e.blocks, Pool: &e.workers,
		Threads: e.Policy.Tuning.Threads, Poison: e.Options.Discrete, Outcome: e.Policy.NoteQueued, Logf: e.Log.Printf,
	}
	for d := range e.Devices {
		config.Names = append(config.Names, e.Described[d].Name)
		config.Capacity = append(config.Capacity, e.Capacity(d))
	}
	if e.timeline != nil {
		config.Trace = e.timeline.addOperation
	}
	e.Graph = graph.New(config)
}

// network returns the links of the devices, or nil if they cannot be told.
func (e *Engine) network() *policy.Network {
	platform, places, err := e.Platform()
	routes := make([]cost.Route, len(places))
	for d := 0; d < len(places) && err == nil; d++ {
		routes[d], err = platform.Route(cost.Host, places[d])
	}
	if err != nil {
		e.Log.Printf("warning: transfers are taken to be free: %v", err)
		return nil
	}
	return &policy.Network{Platform: platform, Places: places, Routes: routes}
}

// activity is the engine's machine.Activity.
func (e *Engine) activity() (launches int64, busy bool) {
	if !e.life.TryLock() {
		return e.launches.Load(), true
	}
	e.life.Unlock()
	return e.launches.Load(), !e.Graph.IsIdle()
}

// Enter keeps the engine open until Leave, unless it fails.
func (e *Engine) Enter() error {
	e.life.RLock()
	if e.closed {
		e.life.RUnlock()
		return errClosed
	}
	return nil
}

// Leave follows Enter.
func (e *Engine) Leave() { e.life.RUnlock() }

// Close waits for running launches and frees everything. Closing again does nothing.
func (e *Engine) Close() error {
	e.Graph.FailUserOps(errClosed) // a launch that waits for one holds life
	e.life.Lock()
	defer e.life.Unlock()
	if e.closed {
		return nil
	}
	e.closed = true
	err := errors.Join(e.Graph.Close(), e.SaveLearned(""))
	for source := range e.programs {
		e.unload(source)
	}
	e.Machine.Close()
	e.blocks.Close()
	e.workers.Close()
	return errors.Join(err, e.Log.Close())
}
