package dropin

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/cmd/internal/dropin/code"
	"github.com/hpart/hpart/cmd/internal/dropin/driver"
	"github.com/hpart/hpart/internal/background"
	"github.com/hpart/hpart/internal/env"
	"github.com/hpart/hpart/internal/icd"
	hpart "github.com/hpart/hpart/runtime"
)

// A Shim is what the library that the loader has opened hands over.
type Shim struct {
	// Platform and Device are its objects.
	Platform, Device unsafe.Pointer
	// Library is the path of the file that holds this package.
	Library string
	// Guard keeps the signal handlers that the program has installed so far off Go's stacks,
	// and its exit from cutting into a build.
	Guard func()
}

var shim Shim

// machine is nil if it could not be opened. All of the program's contexts share it.
var machine *openMachine

type openMachine struct {
	// untimed and timed are views of one context.
	untimed, timed *hpart.Context
	devices        []hpart.Device
	// drivers has those of the devices that are local and have one. best is the one to pass
	// through to, and is nil if there is none.
	drivers []*driver.Device
	best    *realDevice
	limits  limits
	// properties has the answers of clGetDeviceInfo.
	properties map[uint32]any
	builder    code.Builder
	tally      *tally
}

// A realDevice is one of the context's devices, on its driver.
type realDevice struct {
	*driver.Device
	position int
	name     string
	isCPU    bool
	// hasMemory says that it does not work on the host's.
	hasMemory bool
}

// Start opens the machine's devices. It comes before any Call.
func Start(s Shim) {
	shim = s
	icd.Serve()
	fillDispatch()
	m, err := open()
	if err != nil {
		complain(err)
		return
	}
	machine = m
}

func open() (*openMachine, error) {
	library, err := os.Stat(shim.Library)
	if err != nil {
		return nil, err
	}
	cache, err := cacheFolder()
	if err != nil {
		return nil, err
	}
	ctx, err := hpart.Open(hpart.Options{})
	if err != nil {
		return nil, err
	}
	m := &openMachine{untimed: ctx, timed: ctx.Timed(), devices: ctx.Devices()}
	m.findDrivers()
	m.builder.Cache = code.Cache{Folder: cache, Compiler: fmt.Sprintf("%x.%x", library.Size(), library.ModTime().UnixNano())}
	m.limits = m.findLimits()
	m.properties = m.describe()
	m.tally, err = openTally()
	return m, err
}

// cacheFolder returns where compiled sources are kept, beside the runtime's builds, or "".
func cacheFolder() (string, error) {
	const variable, name = "HPART_CACHE", "sources"
	if os.Getenv(variable) == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", nil
		}
		return filepath.Join(base, "hpart", name), nil
	}
	folder, err := env.File(variable)
	if folder == "" {
		return "", err
	}
	return filepath.Abs(filepath.Join(folder, name))
}

// findDrivers takes for the best device the GPU that has most memory, or else the CPU, unless
// that is pinned to native code.
func (m *openMachine) findDrivers() {
	pin, _ := hpart.ParseBackend(os.Getenv("HPART_CPU")) // the context has opened, so it parses
	listed := driver.Devices()
	for position, d := range m.devices {
		if d.Node != "" || d.Number >= len(listed) || listed[d.Number].Text(cl.DeviceName) != d.Name {
			continue
		}
		if pin == hpart.BackendNative && d.Type == "cpu" {
			continue
		}
		found := &realDevice{Device: listed[d.Number], position: position, name: d.Name, isCPU: d.Type == "cpu", hasMemory: !d.HostMemory}
		m.drivers = append(m.drivers, found.Device)
		if m.best == nil || !found.isCPU && (m.best.isCPU || d.Memory > m.devices[m.best.position].Memory) {
			m.best = found
			m.builder.Driver = found.Device
		}
	}
}

// Settle waits for the commands that can still end, if there are any. They may need a driver's
// compiler, so it must come before exit destroys that.
func Settle() { settleUnheld() }

// Exit waits for the commands that can still end, and saves what is to outlast the process.
// The context stays open, since the program's other handlers and threads may still use it.
func Exit() {
	if machine == nil {
		return
	}
	settleUnheld()
	background.Wait()
	err := errors.Join(machine.untimed.SaveLearned(""), machine.tally.leave())
	// The runtime stores what it has learned of a program when that is unloaded.
	for _, p := range all[*program]() {
		p.current().unload()
	}
	background.Wait()
	if err != nil {
		complain(err)
	}
}
