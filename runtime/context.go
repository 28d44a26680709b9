package hpart

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/hpart/hpart/internal/env"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/native"
	"github.com/hpart/hpart/runtime/internal/drivers"
	"github.com/hpart/hpart/runtime/internal/graph"
	"github.com/hpart/hpart/runtime/internal/plan"
	"github.com/hpart/hpart/runtime/internal/pool"
	"github.com/hpart/hpart/runtime/internal/telemetry"
)

// A Context runs kernels on a set of devices. It is safe for concurrent use.
type Context struct {
	engine    *engine
	overrides Overrides
	order     graph.Order // from After and Timed
}

// An engine is what the views of one context share.
type engine struct {
	options   Options
	described []Device
	// devices are on their drivers, if they have any. natives has each on its native back end, or nil.
	devices, natives []*device.Device
	// addedCPU is the position of a CPU that a split need not reach, or -1.
	addedCPU int
	builder  *native.Builder
	tuning   plan.Tuning
	blocks   *device.Blocks
	crew     pool.Pool
	model    *model.Model // the caller's, or nil
	graph    *graph.Graph
	managed  managedMemory
	learning learning
	profile  machineProfile
	cluster  cluster
	calls    sync.Pool
	// pipelines admits a few launches of many pieces at a time, which bounds the
	// lanes and the device memory in use.
	pipelines chan struct{}

	// life is held for reading by every launch, and for writing to free things.
	life   sync.RWMutex
	closed bool

	mu       sync.Mutex
	programs map[*Program]*loadedProgram
	kernels  map[*Kernel]*loadedKernel

	logMu   sync.Mutex
	log     io.Writer
	logFile *os.File
	trace   *telemetry.Trace
	// processes has the trace's number for each device, and then for the host.
	processes []int
}

var errClosed = errors.New("the context is closed")

const (
	maxPoolBytes = 4 << 30
	// maxThreads already saturate a PCIe 5 link; more only take cores from the CPU.
	maxThreads   = 16
	maxPipelines = 4
)

// Open returns a context. Devices are prepared when a launch first uses them.
func Open(opts Options) (*Context, error) {
	if err := opts.complete(); err != nil {
		return nil, err
	}
	opts.Split = slices.Clone(opts.Split)
	e := &engine{
		options: opts, pipelines: make(chan struct{}, maxPipelines),
		blocks:   device.NewBlocks(cmp.Or(opts.PoolBytes, 1<<30)),
		programs: map[*Program]*loadedProgram{}, kernels: map[*Kernel]*loadedKernel{},
		tuning: plan.DefaultTuning(min(cmp.Or(opts.Threads, runtime.GOMAXPROCS(0)), maxThreads)),
	}
	e.builder = native.NewBuilder(opts.nativeFolder())
	c := &Context{engine: e}
	err := e.openCluster()
	if err == nil {
		err = e.openDevices()
	}
	if err == nil {
		err = e.openProfile()
	}
	if err == nil {
		err = e.openLearning()
	}
	if err == nil {
		e.options.Split, err = e.fullSplit(opts.Split, nil)
	}
	if err == nil && opts.Model != "" {
		e.model, err = model.Load(opts.Model)
	}
	if err == nil {
		err = e.openLog()
	}
	if err == nil && opts.Trace != "" {
		err = e.openTrace()
	}
	e.openGraph()
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (e *engine) openGraph() {
	config := graph.Config{Devices: e.devices, Blocks: e.blocks, Pool: &e.crew, Threads: e.tuning.Threads, Poison: e.options.Discrete, Logf: e.logf}
	for i, d := range e.devices {
		config.Names = append(config.Names, e.described[i].Name)
		config.Capacity = append(config.Capacity, min(cmp.Or(e.options.ManagedBytes, d.Info.Memory/4*3), d.Info.Memory))
	}
	if e.trace != nil {
		config.Trace = e.traceSpan
	}
	e.graph = graph.New(config)
}

func (e *engine) openDevices() error {
	infos, err := drivers.List()
	if err != nil {
		return err
	}
	all, err := Devices()
	if err != nil {
		return err
	}
	numbers, err := pick(all, cmp.Or(e.options.Devices, "all"))
	if err != nil {
		return errors.Join(err, errors.Join(DriverProblems()...))
	}
	numbers = withoutDuplicates(numbers, e.options.Devices, infos)
	for _, number := range numbers {
		e.described = append(e.described, all[number])
	}
	var exempt []int
	if e.options.InPlace != "" {
		if exempt, err = pick(e.described, e.options.InPlace); err != nil {
			return fmt.Errorf("in-place devices: %w", err)
		}
	}
	cache := e.options.cache()
	for i, number := range numbers {
		info, err := e.options.pinBackend(infos[number])
		if err != nil {
			return err
		}
		d := device.New(info, cmp.Or(e.options.PoolBytes, min(info.Memory/4, maxPoolBytes)))
		d.Poison = e.options.Discrete && !slices.Contains(exempt, i)
		d.InPlace = !d.Poison && !e.options.Reference && (d.IsNative() || d.SharesMemory(cache))
		if d.HostAccess, err = e.reach(d); err != nil {
			return err
		}
		if !info.CachesBuilds {
			d.Cache = cache
		}
		e.described[i].HostMemory, e.described[i].ComputeUnits = d.InPlace, info.ComputeUnits
		e.devices = append(e.devices, d)
		e.openNative(infos[number])
	}
	e.findAddedCPU(infos)
	return nil
}

// reach says which of the host's memory the kernels of the next device may address.
func (e *engine) reach(d *device.Device) (device.HostAccess, error) {
	wanted, err := env.Switch("HPART_ZERO_COPY", d.Info.HasHostBuffers())
	if err != nil {
		return 0, err
	}
	may := wanted && !d.IsNative() && (d.Info.HasHostBuffers() || d.SharesMemory(e.options.cache()))
	switch {
	case !may || d.InPlace || e.options.Reference:
		return device.NoHostAccess, nil
	case slices.ContainsFunc(e.devices, func(earlier *device.Device) bool { return !earlier.InPlace }):
		return device.StagingAccess, nil // the caller's memory is pinned for that one
	}
	return device.PinnedAccess, nil
}

func (o *Options) cache() *device.Cache {
	switch o.CacheDir {
	case "off":
		return nil
	case "":
		dir, err := os.UserCacheDir()
		if err != nil {
			return nil
		}
		return &device.Cache{Dir: filepath.Join(dir, "hpart", "programs")}
	}
	return &device.Cache{Dir: o.CacheDir}
}

func (e *engine) openLog() (err error) {
	switch path := os.Getenv("HPART_LOG"); {
	case e.options.Log != nil:
		e.log = e.options.Log
	case keyword(path) == "" || env.IsOff(path):
	case keyword(path) == "stderr" || env.IsOn(path):
		e.log = os.Stderr
	case keyword(path) == "stdout":
		e.log = os.Stdout
	default:
		if e.logFile, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
			return fmt.Errorf("HPART_LOG: %w", err)
		}
		e.log = e.logFile
	}
	return nil
}

func (e *engine) logf(format string, args ...any) {
	if e.log != nil {
		e.logMu.Lock()
		defer e.logMu.Unlock()
		_, _ = fmt.Fprintf(e.log, "hpart: "+format+"\n", args...) // a full disk must not fail a launch
	}
}

// enter keeps the context open until leave.
func (c *Context) enter() (*engine, error) {
	if c == nil || c.engine == nil {
		return nil, errors.New("the context was not opened")
	}
	e := c.engine
	if e.life.RLock(); e.closed {
		e.leave()
		return nil, errClosed
	}
	return e, nil
}

func (e *engine) leave() { e.life.RUnlock() }

// Close waits for running launches and frees everything, memory from Alloc too.
// Its error includes what [Context.Wait] would return. Closing again does nothing.
func (c *Context) Close() error {
	if c == nil || c.engine == nil {
		return nil
	}
	e := c.engine
	e.graph.FailUserOps(errClosed) // a launch that waits for one holds life
	e.life.Lock()
	defer e.life.Unlock()
	if e.closed {
		return nil
	}
	e.closed = true
	err := errors.Join(e.graph.Close(), e.closeLearning())
	for p := range e.programs {
		e.unload(p)
	}
	for _, d := range e.devices {
		d.Close()
	}
	e.blocks.Close()
	e.crew.Close()
	if e.logFile != nil {
		return errors.Join(err, e.logFile.Close())
	}
	return err
}

// Devices returns the context's devices, in the order of a split's shares.
func (c *Context) Devices() []Device {
	if c == nil || c.engine == nil {
		return nil
	}
	return slices.Clone(c.engine.described)
}

// With returns a view of c whose launches follow o. It shares all else with c,
// and needs no Close of its own.
func (c *Context) With(o Overrides) *Context {
	if c == nil {
		return nil
	}
	o.Split = slices.Clone(o.Split)
	return &Context{engine: c.engine, overrides: o, order: c.order}
}
