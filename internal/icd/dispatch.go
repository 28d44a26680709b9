package icd

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"
)

// A Function is an entry of the dispatch table.
type Function struct {
	Name string
	// Result is "STATUS", "OBJECT" or "POINTER", as in dispatch.def.
	Result    string
	Arguments int
}

//go:embed dispatch.def
var definitions string

// Functions returns the dispatch table's entries, in order.
var Functions = sync.OnceValue(func() []Function {
	var all []Function
	for line := range strings.Lines(definitions) {
		entry, ok := strings.CutPrefix(line, "ENTRY(")
		if !ok {
			continue
		}
		fields := strings.Split(strings.TrimSuffix(entry, ")\n"), ", ")
		arguments, _ := strconv.Atoi(fields[2]) // the shim is compiled from the same text
		all = append(all, Function{Name: fields[0], Result: fields[1], Arguments: arguments})
	}
	return all
})

// Slot returns what stands for a function of whichever driver an object belongs to: its
// place in the dispatch table. No function has so low an address. See [Resolve].
func Slot(name string) uintptr {
	return uintptr(slices.IndexFunc(Functions(), func(f Function) bool { return f.Name == name }))
}

// maxSlot is above every slot and below every address.
const maxSlot = 4096

// The slots of the functions whose first argument is not an object.
const (
	slotCreateContext = 4
	slotWaitForEvents = 41
)

// Resolve returns the address to call with args for a function, which is a [Slot] or
// already an address. It does a loader's work: every object starts with its driver's table.
func Resolve(function uintptr, args []uintptr) uintptr {
	if function >= maxSlot {
		return function
	}
	object := args[0]
	switch function {
	case slotCreateContext:
		object = load(args[2])
	case slotWaitForEvents:
		object = load(args[1])
	}
	return load(load(object) + function*unsafe.Sizeof(function))
}

// load returns the word at an address that is known not to move.
func load(address uintptr) uintptr { return **(**uintptr)(unsafe.Pointer(&address)) }
