package opencl

import (
	"runtime"
	"slices"
	"unsafe"

	"github.com/hpart/hpart/internal/signals"
	"github.com/hpart/hpart/runtime/internal/address"
)

func cString(s string) []byte {
	data := address.Stable[byte](len(s) + 1)
	copy(data, s)
	return data
}

// NewProgram returns an unbuilt program.
func (c Context) NewProgram(source string) (Program, error) {
	data := cString(source)
	defer runtime.KeepAlive(data)
	start := address.Of(data)
	var status int32
	handle := call(api.createProgram, uintptr(c), 1, uintptr(unsafe.Pointer(&start)), 0, uintptr(unsafe.Pointer(&status)))
	return created[Program]("clCreateProgramWithSource", handle, status)
}

// NewProgramFromBinary returns an unbuilt program.
func (c Context) NewProgramFromBinary(d *DeviceInfo, binary []byte) (Program, error) {
	data := address.Stable[byte](len(binary))
	copy(data, binary)
	defer runtime.KeepAlive(data)
	start, size := address.Of(data), uintptr(len(data))
	const contextDevices = 0x1081
	target := d.buildTarget(api.getContextInfo, uintptr(c), contextDevices)
	var status int32
	handle := call(api.createProgramWithBinary, uintptr(c), 1, uintptr(unsafe.Pointer(&target)), uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&start)), 0, uintptr(unsafe.Pointer(&status)))
	return created[Program]("clCreateProgramWithBinary", handle, status)
}

// Build compiles the program. On failure it also returns the compiler's log.
func (p Program) Build(d *DeviceInfo, options string) (log string, err error) {
	const buildLog, programDevices, programSource = 0x1183, 0x1163, 0x1164
	target := d.buildTarget(api.getProgramInfo, uintptr(p), programDevices)
	source := func() string { return text(query(api.getProgramInfo, uintptr(p), programSource)) }
	data := cString(d.buildOptions(options, source))
	var status uintptr
	signals.Preserve(func() {
		status = call(api.buildProgram, uintptr(p), 1, uintptr(unsafe.Pointer(&target)), uintptr(unsafe.Pointer(&data[0])), 0, 0)
	})
	err = check("clBuildProgram", status)
	if err != nil {
		log = text(query(api.getBuildInfo, uintptr(p), target, buildLog))
	}
	return log, err
}

// Binary returns a built program in the driver's own form. Of its context's
// devices, it must have been built for one alone.
func (p Program) Binary() ([]byte, error) {
	const binarySizes, binaries = 0x1165, 0x1166
	const word = int(unsafe.Sizeof(uintptr(0)))
	sizes := query(api.getProgramInfo, uintptr(p), binarySizes)
	starts, all := address.Stable[uintptr](len(sizes)/word), make([][]byte, len(sizes)/word)
	for i := range all {
		all[i] = address.Stable[byte](int(number(sizes[i*word:][:word])))
		starts[i] = address.Of(all[i])
	}
	built := slices.IndexFunc(all, func(data []byte) bool { return len(data) > 0 })
	if built < 0 {
		return nil, &Error{Call: "clGetProgramInfo", Status: -42}
	}
	status := call(api.getProgramInfo, uintptr(p), binaries, uintptr(len(sizes)), uintptr(unsafe.Pointer(&starts[0])), 0)
	return all[built], check("clGetProgramInfo", status)
}

// NewKernel returns a kernel object, which one thread at a time may use.
func (p Program) NewKernel(name string) (Kernel, error) {
	const invalidName = -46
	var status int32
	var handle uintptr
	// PoCL renames its builtins by macros, which also catch a kernel named step or dot.
	for _, prefix := range [...]string{"", "_cl_"} {
		data := cString(prefix + name)
		handle = call(api.createKernel, uintptr(p), uintptr(unsafe.Pointer(&data[0])), uintptr(unsafe.Pointer(&status)))
		if status != invalidName {
			break
		}
	}
	return created[Kernel]("clCreateKernel", handle, status)
}

// MaxGroup returns the largest work-group that the driver promises to run the
// kernel in, or 0 if it does not say.
func (k Kernel) MaxGroup(d *DeviceInfo) int64 {
	const workGroupSize = 0x11B0
	return number(query(api.getKernelGroupInfo, uintptr(k), d.id, workGroupSize))
}
