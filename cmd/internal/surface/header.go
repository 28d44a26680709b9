package surface

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	function = regexp.MustCompile(`(?m)^\w[^(\n]*\b(hpart_\w+)\(`)
	macro    = regexp.MustCompile(`(?m)^#define (HPART_\w+) (\d+)$`)
)

// Header lists the functions, constants and layouts of libhpart's header. It asks gcc,
// whose debugging information has them all, and leaves its files in dir.
func Header(path, dir string) ([]string, error) {
	header, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, m := range macro.FindAllSubmatch(header, -1) {
		lines = append(lines, fmt.Sprintf("constant %s = %s", m[1], m[2]))
	}
	source := string(header)
	for _, m := range function.FindAllSubmatch(header, -1) {
		source += fmt.Sprintf("__typeof__(%s) *function_%[1]s;\n", m[1])
	}
	object := filepath.Join(dir, "header.o")
	gcc := exec.Command("gcc", "-g", "-fno-eliminate-unused-debug-types", "-c", "-x", "c", "-o", object, "-")
	gcc.Stdin = strings.NewReader(source)
	if log, err := gcc.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("gcc: %w\n%s", err, log)
	}
	file, err := elf.Open(object)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // only read
	data, err := file.DWARF()
	if err != nil {
		return nil, err
	}
	for entries := data.Reader(); ; {
		entry, err := entries.Next()
		if entry == nil || err != nil {
			return lines, err
		}
		more, err := declared(data, entry)
		if err != nil {
			return nil, err
		}
		lines = append(lines, more...)
	}
}

// declared lists what one entry of the debugging information declares.
func declared(data *dwarf.Data, entry *dwarf.Entry) ([]string, error) {
	name, _ := entry.Val(dwarf.AttrName).(string)
	if entry.Tag == dwarf.TagEnumerator && strings.HasPrefix(name, "HPART_") {
		return []string{fmt.Sprintf("constant %s = %v", name, entry.Val(dwarf.AttrConstValue))}, nil
	}
	name, isFunction := strings.CutPrefix(name, "function_")
	if !strings.HasPrefix(name, "hpart_") || !isFunction && entry.Tag != dwarf.TagTypedef {
		return nil, nil
	}
	t, err := data.Type(entry.Val(dwarf.AttrType).(dwarf.Offset))
	if err != nil {
		return nil, err
	}
	switch t := t.(type) {
	case *dwarf.StructType:
		return layout(name, t), nil
	case *dwarf.EnumType:
		return []string{fmt.Sprintf("type %s: enum of %d bytes", name, t.Size())}, nil
	}
	if isFunction {
		return []string{"function " + name + strings.TrimPrefix(t.String(), "*func")}, nil
	}
	return []string{fmt.Sprintf("type %s: %s", name, t)}, nil
}

// layout lists a struct's members. Only one that starts with its size may grow, and not
// into its padding, where an old program leaves garbage.
func layout(name string, s *dwarf.StructType) []string {
	lines := []string{"type " + name + ": struct"}
	if s.Incomplete {
		return lines
	}
	if s.Field[0].Name != "size" {
		lines = append(lines, fmt.Sprintf("type %s: %d bytes", name, s.Size()))
	}
	for i, f := range s.Field {
		lines = append(lines, fmt.Sprintf("member %s.%s at %d: %s", name, f.Name, f.ByteOffset, f.Type))
		end, next := f.ByteOffset+f.Type.Size(), s.Size()
		if i+1 < len(s.Field) {
			next = s.Field[i+1].ByteOffset
		}
		if end < next {
			lines = append(lines, fmt.Sprintf("member %s has padding from %d to %d", name, end, next))
		}
	}
	return lines
}
