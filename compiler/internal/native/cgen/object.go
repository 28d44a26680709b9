package cgen

// Arguments and memories. Scratch memory holds a margin, the kernel's local arrays,
// the gangs' states, the local memory of its parameters, and another margin.

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/internal/native/ir"
)

// margin is room for a vector that hangs over the edge of local or private memory.
const margin = 128

// object returns an object's index among those that the code names.
func (p *printer) object(o *ir.Object) int {
	i := slices.Index(p.objects, o)
	if i < 0 {
		i = len(p.objects)
		p.objects = append(p.objects, o)
	}
	return i
}

func (p *printer) objectName(o *ir.Object) string {
	return fmt.Sprintf("%s_m%d", strings.TrimSuffix(identifier(o.Name), "_"), p.object(o))
}

func (p *printer) memoryOf(o *ir.Object) string {
	if o.Space == ir.Private {
		p.object(o)
		return fmt.Sprintf("((memory){frame + %d * GANG, %d * GANG})", o.Offset, o.Size)
	}
	return p.objectName(o)
}

func (p *printer) address(op ir.Op, o *ir.Object) string {
	switch {
	case o.Space == ir.Private:
		return integer(ir.I64, o.Offset)
	case o.Space == ir.Buffer && op == ir.Address:
		return p.objectName(o) + "_pointer"
	}
	return p.objectName(o) + ".start"
}

// argument returns the variable that holds part of a parameter.
func (p *printer) argument(v *ir.Value) string {
	name := fmt.Sprintf("%s_%sa%d", identifier(v.Object.Name), p.prefix, v.ID)
	if !p.passed[v] {
		p.passed[v] = true
		p.arguments = append(p.arguments, fmt.Sprintf("const %s %s = get_%s(launch->args[%d].pointer + %d);",
			v.Type, name, element(v.Type, int64(v.Size)), v.Object.Param, v.Aux))
	}
	return name
}

// layOut fills in the file's tables and memories.
func (p *printer) layOut(file *fileData) {
	file.States = margin
	for i := 0; i < len(p.objects); i++ { // a table may name further ones
		o := p.objects[i]
		name := p.objectName(o)
		var start string
		size := fmt.Sprint(o.Size)
		switch {
		case o.Space == ir.Private:
			file.Frames = append(file.Frames, fmt.Sprintf("memories[%d] = %s;", i, p.memoryOf(o)))
			file.Listed = append(file.Listed, "{0, 0}")
			continue
		case o.Space == ir.Buffer:
			file.Buffers = append(file.Buffers, name)
			file.Memories = append(file.Memories, fmt.Sprintf("const u64 %s_pointer UNUSED = %s;", name, p.bufferAddress(o, "pointer")))
			start, size = p.bufferAddress(o, "start"), fmt.Sprintf("launch->args[%d].size", o.Param)
		case o.Space == ir.Table:
			file.Tables = append(file.Tables, p.table(o))
			start = "(u64)" + name + "_data"
		case o.Param >= 0:
			size = fmt.Sprintf("launch->args[%d].size", o.Param)
			start = strings.Join(append([]string{"(u64)scratch + fixed_bytes(launch)"}, file.Dynamic...), " + ")
			file.Dynamic = append(file.Dynamic, "round_up("+size+")")
		default:
			start = fmt.Sprintf("(u64)scratch + %d", file.States)
			file.States += (o.Size + margin - 1) / margin * margin
		}
		file.Memories = append(file.Memories, fmt.Sprintf("const memory %s = {%s, %s};", name, start, size))
		file.Listed = append(file.Listed, name)
	}
}

// bufferAddress returns the member "pointer" or "start" of a buffer's argument, or what stands for it in a tally.
func (p *printer) bufferAddress(o *ir.Object, member string) string {
	if isTallied(p.tallies, o) {
		return fmt.Sprintf("tallied_%s(launch, tally, %d)", member, o.Param)
	}
	return fmt.Sprintf("launch->args[%d].%s", o.Param, member)
}

// tableHead returns the declaration of a table's data, which is never empty.
func (p *printer) tableHead(o *ir.Object) string {
	return fmt.Sprintf("static const u64 %s_data[%d] __attribute__((aligned(%d)))", p.objectName(o), len(o.Data)/8+1, max(o.Align, 64))
}

// table returns the definition of a table, after the declarations of those that it points into.
func (p *printer) table(o *ir.Object) string {
	var declared, words strings.Builder
	padded := append(slices.Clone(o.Data), make([]byte, 8-len(o.Data)%8)...)
	for i := 0; i < len(padded); i += 8 {
		if i%40 == 0 {
			words.WriteString("\n   ")
		}
		if target := o.Pointers[int64(i)]; target != nil {
			fmt.Fprintf(&declared, "%s;\n", p.tableHead(target))
			fmt.Fprintf(&words, " (u64)%s_data +", p.objectName(target))
		}
		fmt.Fprintf(&words, " %#x,", binary.LittleEndian.Uint64(padded[i:]))
	}
	return declared.String() + p.tableHead(o) + " = {" + words.String() + "\n};"
}
