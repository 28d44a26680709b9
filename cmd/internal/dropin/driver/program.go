package driver

import (
	"runtime"
	"strings"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/internal/signals"
)

// A Program is a cl_program. It is released when it is collected.
type Program struct {
	device *Device
	id     uintptr
}

func (d *Device) program(id uintptr, err error) (*Program, error) {
	if id == 0 {
		return nil, err
	}
	p := &Program{device: d, id: id}
	runtime.AddCleanup(p, func(id uintptr) { _ = call("clReleaseProgram", id) }, id)
	return p, err
}

// FromSource is clCreateProgramWithSource.
func (d *Device) FromSource(source string) (*Program, error) {
	if err := d.open(); err != nil {
		return nil, err
	}
	first := cString(source)
	return d.program(create("clCreateProgramWithSource", d.context, 1, uintptr(unsafe.Pointer(&first)), 0))
}

// FromBinary is clCreateProgramWithBinary.
func (d *Device) FromBinary(binary []byte) (p *Program, err error) {
	if err := d.open(); err != nil {
		return nil, err
	}
	first, size := &binary[0], len(binary)
	signals.Preserve(func() {
		p, err = d.program(create("clCreateProgramWithBinary", d.context, 1, uintptr(unsafe.Pointer(&d.id)),
			uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&first)), 0))
	})
	return p, err
}

// Build is clBuildProgram.
func (p *Program) Build(options string) (err error) {
	defer runtime.KeepAlive(p)
	signals.Preserve(func() { err = call("clBuildProgram", p.id, 0, 0, uintptr(unsafe.Pointer(cString(options))), 0, 0) })
	return err
}

// A Header is a file that a source may include.
type Header struct {
	Name, Text string
}

// Compile is clCompileProgram.
func (p *Program) Compile(options string, headers []Header) (err error) {
	var programs []*Program
	var names []*byte
	for _, h := range headers {
		header, err := p.device.FromSource(h.Text)
		if err != nil {
			return err
		}
		programs = append(programs, header)
		names = append(names, cString(h.Name))
	}
	signals.Preserve(func() {
		err = call("clCompileProgram", p.id, 0, 0, uintptr(unsafe.Pointer(cString(options))), uintptr(len(headers)),
			uintptr(unsafe.Pointer(unsafe.SliceData(ids(programs)))), uintptr(unsafe.Pointer(unsafe.SliceData(names))), 0, 0)
	})
	runtime.KeepAlive(append(programs, p))
	return err
}

// Link is clLinkProgram. A link that fails may still give a program, for its log.
func (d *Device) Link(options string, inputs []*Program) (p *Program, err error) {
	defer runtime.KeepAlive(inputs)
	signals.Preserve(func() {
		p, err = d.program(create("clLinkProgram", d.context, 0, 0, uintptr(unsafe.Pointer(cString(options))),
			uintptr(len(inputs)), uintptr(unsafe.Pointer(&ids(inputs)[0])), 0, 0))
	})
	return p, err
}

func ids(programs []*Program) (list []uintptr) {
	for _, p := range programs {
		list = append(list, p.id)
	}
	return list
}

func (p *Program) buildInfo(name uintptr) []byte {
	defer runtime.KeepAlive(p)
	data, _ := query("clGetProgramBuildInfo", p.id, p.device.id, name)
	return data
}

// Log returns what the last build said. A nil program has no log.
func (p *Program) Log() string {
	if p == nil {
		return ""
	}
	return text(p.buildInfo(cl.ProgramBuildLog))
}

// BinaryType returns the program's cl_program_binary_type.
func (p *Program) BinaryType() uint32 { return uint32(number(p.buildInfo(cl.ProgramBinaryType))) }

// KernelNames returns those of a program that is built.
func (p *Program) KernelNames() []string {
	defer runtime.KeepAlive(p)
	data, _ := query("clGetProgramInfo", p.id, cl.ProgramKernelNames)
	return strings.FieldsFunc(text(data), func(r rune) bool { return r == ';' })
}

// Binary returns the program as its driver stores it, or nil.
func (p *Program) Binary() (binary []byte) {
	defer runtime.KeepAlive(p)
	signals.Preserve(func() {
		size, _ := query("clGetProgramInfo", p.id, cl.ProgramBinarySizes)
		if number(size) == 0 {
			return
		}
		binary = make([]byte, number(size))
		first := &binary[0]
		if call("clGetProgramInfo", p.id, cl.ProgramBinaries, unsafe.Sizeof(first), uintptr(unsafe.Pointer(&first)), 0) != nil {
			binary = nil
		}
	})
	return binary
}
