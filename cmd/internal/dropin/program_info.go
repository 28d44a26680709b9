package dropin

import (
	"strings"
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
)

func (b build) binary() []byte {
	if b.module == nil {
		return nil
	}
	return b.module.Binary()
}

func getProgramInfo(q query) error {
	p, err := find[*program](q.object)
	if err != nil {
		return err
	}
	b := p.current()
	switch q.name {
	case cl.ProgramReferenceCount:
		return q.answer(p.referenceCount())
	case cl.ProgramContext:
		return q.answer(p.context.handle)
	case cl.ProgramNumDevices:
		return q.answer(uint32(1))
	case cl.ProgramDevices:
		return q.answer(theDevice())
	case cl.ProgramSource:
		return q.answer(p.source)
	case cl.ProgramIl:
		return q.answer([]byte{})
	case cl.ProgramScopeGlobalCtorsPresent, cl.ProgramScopeGlobalDtorsPresent:
		return q.answer(false)
	case cl.ProgramBinarySizes:
		return q.answer(len(b.binary()))
	case cl.ProgramBinaries:
		return q.answerThroughPointer(b)
	case cl.ProgramNumKernels, cl.ProgramKernelNames:
	default:
		return cl.InvalidValue
	}
	if !b.isExecutable() {
		return cl.InvalidProgramExecutable
	}
	if q.name == cl.ProgramNumKernels {
		return q.answer(len(b.module.KernelNames()))
	}
	return q.answer(strings.Join(b.module.KernelNames(), ";"))
}

// answerThroughPointer puts the binary where the program's own pointer says.
func (q question) answerThroughPointer(b build) error {
	place := (**byte)(unsafe.Pointer(q.value))
	if place != nil && uintptr(q.room) < unsafe.Sizeof(*place) {
		return cl.InvalidValue
	}
	if place != nil && *place != nil {
		copy(unsafe.Slice(*place, len(b.binary())), b.binary())
	}
	store(q.size, int(unsafe.Sizeof(*place)))
	return nil
}

func getProgramBuildInfo(q deviceQuery) error {
	p, err := find[*program](q.object)
	if err != nil {
		return err
	}
	if err := checkDevice(q.device); err != nil {
		return err
	}
	b, kind := p.current(), uint32(cl.ProgramBinaryTypeNone)
	if b.module != nil {
		kind = b.module.Type
	}
	return q.answer(map[uint32]any{
		cl.ProgramBuildStatus:                  b.status,
		cl.ProgramBuildOptions:                 b.options,
		cl.ProgramBuildLog:                     b.log,
		cl.ProgramBinaryType:                   kind,
		cl.ProgramBuildGlobalVariableTotalSize: 0,
	}[q.name])
}
