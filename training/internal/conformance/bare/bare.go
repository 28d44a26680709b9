//go:build linux

// Package bare runs a kernel's native code without the runtime, in a process of its
// own. So it can be built by any compiler, with sanitizers, or for another processor.
package bare

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/internal/plain"
)

//go:embed host/harness.c
var harnessSource string

// patience is how long a build or a run may take.
const patience = 10 * time.Minute

// A Builder builds programs in a folder. Many goroutines may use it at once.
type Builder struct {
	Toolchain
	dir, harness string
}

// NewBuilder builds the harness in dir, which must exist while the Builder is used.
func NewBuilder(t Toolchain, dir string) (b *Builder, err error) {
	b = &Builder{Toolchain: t, dir: dir}
	b.harness, err = b.compile(harnessSource, nil, "-c", "-Wall", "-Wextra")
	return b, err
}

// compile returns the output's path. The toolchain's own flags override those before.
func (b *Builder) compile(source string, before []string, after ...string) (string, error) {
	output, err := os.CreateTemp(b.dir, "*.o")
	if err != nil {
		return "", err
	}
	if err := output.Close(); err != nil {
		return "", err
	}
	// A random kernel's pointless comparisons and unused values would trip more warnings than these.
	strict := []string{"-Werror", "-Wno-psabi", "-Wno-parentheses", "-pipe", "-o", output.Name(), "-x", "c", "-"}
	_, err = execute(slices.Concat(b.Compiler[:1], before, b.Compiler[1:], strict, after), []byte(source))
	return output.Name(), err
}

func execute(words []string, input []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var messages bytes.Buffer
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Stdin = bytes.NewReader(input)
	command.Stderr = &messages
	// The search for leaks is slow, and fails where a process may not trace itself.
	command.Env = append(os.Environ(), "ASAN_OPTIONS=detect_leaks=0")
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%.3000s", words[0], err, &messages)
	}
	return output, nil
}

// A Program runs one kernel.
type Program struct {
	command []string
	native  *artifact.Native
}

// Build builds a variant of the kernel with that name.
func (b *Builder) Build(compiled *artifact.Program, name string, variant abi.Variant) (*Program, error) {
	kernel := compiled.Kernel(name)
	source := compiled.NativeSource(kernel)
	if source == "" {
		return nil, fmt.Errorf("%s has no native code: %+v", name, cmp.Or(kernel.Native, &artifact.Native{}).Refusal)
	}
	flags, libraries := variant.Flags()
	flags = slices.DeleteFunc(flags, func(flag string) bool { return flag == "-shared" })
	path, err := b.compile(source, flags, append([]string{"-x", "none", b.harness}, libraries...)...)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", b.Toolchain, strings.Join(flags, " "), err)
	}
	return &Program{command: append(slices.Clone(b.Emulator), path), native: kernel.Native}, nil
}

// Close removes the program.
func (p *Program) Close() error { return os.Remove(p.command[len(p.command)-1]) }

// ErrOutside is the error for a run in which the kernel's own checks stopped an access.
var ErrOutside = errors.New("an access was out of bounds")

// An Arg is a plain.Arg, or else an image of any dimensions. Buffers may overlap.
type Arg struct {
	plain.Arg
	// Pixels is the part of the image that starts Skipped bytes into it.
	Pixels  []byte
	Skipped int
	// Layout is as in an abi.Image, from Width on.
	Layout [6]uint32
}

// Args converts plain arguments that hold no image.
func Args(args ...plain.Arg) []Arg {
	all := make([]Arg, len(args))
	for i, arg := range args {
		all[i].Arg = arg
	}
	return all
}

func (a Arg) memory() []byte {
	switch {
	case a.Value != nil:
		return a.Value
	case a.Pixels != nil:
		return a.Pixels
	}
	return a.Buffer
}

func address(data []byte) int { return int(uintptr(unsafe.Pointer(unsafe.SliceData(data)))) }

// blocks returns the memory of the arguments, with those that overlap joined.
func blocks(args []Arg) (all [][]byte) {
	byAddress := func(a, b Arg) int { return cmp.Compare(address(a.memory()), address(b.memory())) }
	for _, arg := range slices.SortedFunc(slices.Values(args), byAddress) {
		data := arg.memory()
		if len(data) == 0 {
			continue
		}
		if last := len(all) - 1; last >= 0 && address(data) < address(all[last])+len(all[last]) {
			size := max(len(all[last]), address(data)+len(data)-address(all[last]))
			all[last] = unsafe.Slice(&all[last][0], size)
		} else {
			all = append(all, data)
		}
	}
	return all
}

// The kinds of argument, as in harness.c.
const (
	nothingKind = iota
	memoryKind
	numberKind
	imageKind
)

type request []byte

func (r *request) put(numbers ...int) {
	for _, n := range numbers {
		*r = binary.LittleEndian.AppendUint64(*r, uint64(n))
	}
}

func (r *request) putArg(arg Arg, memory [][]byte) {
	data := arg.memory()
	block := slices.IndexFunc(memory, func(b []byte) bool { return uint(address(data)-address(b)) < uint(len(b)) })
	switch s := arg.Sampler; {
	case s != nil:
		r.put(numberKind, 0, int(abi.Sampler(s.Normalized != 0, s.Addressing, s.Filter)), 0)
	case len(data) == 0:
		r.put(nothingKind, 0, 0, arg.Local)
	case arg.Pixels == nil:
		r.put(memoryKind, block, address(data)-address(memory[block]), len(data))
	default:
		r.put(imageKind, block, address(data)-address(memory[block]), len(data), arg.Skipped)
		for _, n := range arg.Layout {
			*r = binary.LittleEndian.AppendUint32(*r, n)
		}
	}
}

// Run runs a launch, and updates the arguments' memory. If cut is not zero, the launch
// runs as two boxes, the later first, and cut chooses where they meet.
func (p *Program) Run(r plain.Range, args []Arg, cut int) error {
	for dim := range 3 {
		r.Global[dim] = max(r.Global[dim], 1)
		r.Local[dim] = max(r.Local[dim], 1)
	}
	var q request
	q.put(slices.Concat([]int{r.Dims}, r.Offset[:], r.Global[:], r.Local[:])...)
	memory := blocks(args)
	q.put(len(memory))
	for _, block := range memory {
		q.put(len(block))
		q = append(q, block...)
	}
	q.put(len(args))
	for _, arg := range args {
		q.putArg(arg, memory)
	}
	dim := cut % r.Dims
	var lo [3]int
	lo[dim] = cut % (r.Global[dim] / r.Local[dim]) * r.Local[dim]
	hi := r.Global
	hi[dim] = lo[dim]
	if lo[dim] == 0 {
		q.put(slices.Concat([]int{1}, lo[:], r.Global[:])...)
	} else {
		q.put(slices.Concat([]int{2}, lo[:], r.Global[:], []int{0, 0, 0}, hi[:])...)
	}

	reply, err := execute(p.command, q)
	if err != nil {
		return err
	}
	badWrite, badRead := binary.LittleEndian.Uint32(reply), binary.LittleEndian.Uint32(reply[4:])
	reply = reply[8:]
	for _, block := range memory {
		reply = reply[copy(block, reply):]
	}
	if site := cmp.Or(badWrite, badRead); site != 0 {
		return fmt.Errorf("%w: %+v", ErrOutside, p.native.Sites[site-1])
	}
	return nil
}
