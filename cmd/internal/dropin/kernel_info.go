package dropin

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/cmd/internal/dropin/driver"
	"github.com/hpart/hpart/compiler/artifact"
)

// askDriver answers with what the driver says of the program's own code.
func (f *function) askDriver(q question, ask func(*driver.Kernel) ([]byte, error)) error {
	built, err := f.onDriver()
	if err != nil {
		return err
	}
	data, err := ask(built)
	if err != nil {
		return err
	}
	return q.answer(data)
}

func getKernelInfo(q query) error {
	k, err := find[*kernel](q.object)
	if err != nil {
		return err
	}
	if q.name == cl.KernelAttributes && k.taken == nil {
		return k.askDriver(q.question, func(built *driver.Kernel) ([]byte, error) { return built.Info(q.name) })
	}
	attributes := ""
	if size := k.RequiredLocal; size[0] != 0 {
		attributes = fmt.Sprintf("reqd_work_group_size(%d,%d,%d)", size[0], size[1], size[2])
	}
	return q.answer(map[uint32]any{
		cl.KernelFunctionName:   k.name,
		cl.KernelNumArgs:        uint32(k.Arguments),
		cl.KernelReferenceCount: k.referenceCount(),
		cl.KernelContext:        k.program.context.handle,
		cl.KernelProgram:        k.program.handle,
		cl.KernelAttributes:     attributes,
	}[q.name])
}

func getKernelWorkGroupInfo(q deviceQuery) error {
	k, err := find[*kernel](q.object)
	if err != nil {
		return err
	}
	if q.device != 0 && q.device != theDevice() {
		return cl.InvalidDevice
	}
	switch q.name {
	case cl.KernelWorkGroupSize:
		return q.answer(k.bestGroupLimit())
	case cl.KernelCompileWorkGroupSize:
		return q.answer(sizes(k.RequiredLocal))
	case cl.KernelLocalMemSize:
		args := k.binding().args
		return q.answer(k.localBytes(args))
	case cl.KernelPreferredWorkGroupSizeMultiple:
		return q.answer(min(groupMultiple, k.MaxGroup))
	case cl.KernelPrivateMemSize:
		return q.answer(0)
	}
	return cl.InvalidValue
}

// findGroupLimit returns the largest work-group that the best device can run. On a GPU that depends
// on the kernel's registers. A launch in larger groups runs on the other devices.
func (f *function) findGroupLimit() int {
	limit := min(f.MaxGroup, machine.limits.group)
	if f.taken == nil || machine.best == nil || machine.best.isCPU {
		return limit
	}
	built, err := f.onDriver()
	if err != nil {
		return limit
	}
	return min(limit, built.Facts().MaxGroup)
}

func (f *function) localBytes(args []argument) int {
	total := f.LocalBytes
	for _, a := range args {
		if a.kind == localArgument {
			total += min(a.size, maxBytes)
		}
	}
	return total
}

func getKernelArgInfo(q struct {
	kernel handle
	index  uint32
	question
}) error {
	k, err := find[*kernel](q.kernel)
	if err != nil {
		return err
	}
	if int(q.index) >= k.Arguments {
		return cl.InvalidArgIndex
	}
	// Only a driver knows a type by the name that the source gave it, and all of its qualifiers.
	if machine.best != nil {
		return k.askDriver(q.question, func(built *driver.Kernel) ([]byte, error) { return built.ArgInfo(q.index, q.name) })
	}
	return q.answer(describeParam(&k.analysis.Params[q.index])[q.name])
}

func describeParam(p *artifact.Param) map[uint32]any {
	space, access, qualifiers := uint32(cl.KernelArgAddressPrivate), uint32(cl.KernelArgAccessNone), uint64(cl.KernelArgTypeNone)
	name := cmp.Or(p.Type.Name, strings.Replace(string(p.Type.Kind), string(artifact.Opaque), "void", 1))
	switch p.Kind {
	case artifact.Global:
		space = cl.KernelArgAddressGlobal
	case artifact.Constant:
		space = cl.KernelArgAddressConstant
	case artifact.Local:
		space = cl.KernelArgAddressLocal
	case artifact.Image:
		space, access = cl.KernelArgAddressGlobal, cl.KernelArgAccessWriteOnly
		if p.ReadOnly {
			access = cl.KernelArgAccessReadOnly
		}
	}
	if p.IsBuffer() || p.Kind == artifact.Local {
		name += "*"
	}
	if p.IsBuffer() && p.ReadOnly {
		qualifiers = cl.KernelArgTypeConst
	}
	return map[uint32]any{
		cl.KernelArgAddressQualifier: space,
		cl.KernelArgAccessQualifier:  access,
		cl.KernelArgTypeName:         name,
		cl.KernelArgTypeQualifier:    qualifiers,
		cl.KernelArgName:             p.Name,
	}
}
