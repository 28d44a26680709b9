// Package native runs random kernels on the host, and records each access that
// each work-item makes. It is the oracle for the compiler and the runtime, and
// shares no code with them: clang builds the kernels' own text, and its sanitizers
// report the addresses and any undefined behaviour.
package native

import (
	"bufio"
	"bytes"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hpart/hpart/training/internal/conformance/random"
)

var (
	//go:embed host/harness.c
	harnessSource string
	//go:embed host/builtins.cl
	builtins string
)

// kernelFlags make every load and store a call, in the order of the source.
var kernelFlags = strings.Fields(`-x cl -cl-std=CL1.2 -cl-no-stdinc -O0 -w -fPIC -shared -nostdlib -Wl,--wrap=memcpy
	-fsanitize=kernel-address,signed-integer-overflow,integer-divide-by-zero,alignment,array-bounds
	-fsanitize-trap=undefined -fsanitize-coverage=bb,trace-pc
	-mllvm -asan-instrumentation-with-call-threshold=0 -mllvm -asan-opt-same-temp=0
	-mllvm -asan-stack=0 -mllvm -asan-globals=0`)

// A Builder builds programs in a folder.
type Builder struct{ dir string }

// NewBuilder builds the harness in dir, which must exist while the Builder is used.
func NewBuilder(dir string) (*Builder, error) {
	b := &Builder{dir}
	return b, clang(harnessSource, "-x", "c", "-O1", "-rdynamic", "-o", b.harness(), "-", "-ldl")
}

func (b *Builder) harness() string { return filepath.Join(b.dir, "harness") }

func clang(source string, args ...string) error {
	command := exec.Command("clang", args...)
	command.Stdin = strings.NewReader(source)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("clang: %w\n%s", err, output)
	}
	return nil
}

// A Program is a process that runs some kernels.
type Program struct {
	library  string
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
	messages bytes.Buffer
}

// Build builds kernels with distinct seeds.
func (b *Builder) Build(kernels []*random.Kernel) (*Program, error) {
	var source strings.Builder
	source.WriteString(builtins + random.Header)
	for _, k := range kernels {
		args := make([]string, len(k.Params))
		for i, p := range k.Params {
			args[i] = fmt.Sprintf("(%s)args[%d]", p.Type, i)
			if p.Kind == random.Value {
				args[i] = fmt.Sprintf("*(global %s *)args[%d]", p.Type, i)
			}
		}
		fmt.Fprintf(&source, "#line 1 \"%s.cl\"\n%svoid host_call_%d(size_t *args) { %[1]s(%[4]s); }\n", k.Name, k.Source, k.Seed, strings.Join(args, ", "))
	}
	file, err := os.CreateTemp(b.dir, "kernels-*.so")
	if err != nil {
		return nil, err
	}
	p := &Program{library: file.Name(), process: exec.Command(b.harness(), file.Name(), strconv.Itoa(random.MaxMemory))}
	if err := errors.Join(file.Close(), clang(source.String(), append([]string{"-o", p.library}, append(kernelFlags, "-")...)...)); err != nil {
		return nil, err
	}
	p.process.Stderr = &p.messages
	p.requests, err = p.process.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := p.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.replies = bufio.NewReader(replies)
	return p, p.process.Start()
}

// Close ends the process.
func (p *Program) Close() error {
	err := errors.Join(p.requests.Close(), p.process.Wait(), os.Remove(p.library))
	if err != nil {
		return fmt.Errorf("the harness failed: %w\n%s", err, &p.messages)
	}
	return nil
}

// A Rejection is the error for a launch that has no defined result, or takes too long.
type Rejection string

func (r Rejection) Error() string { return string(r) }

var rejections = [...]Rejection{1: "out of bounds", 2: "undefined behaviour", 3: "too long"}

// Run runs a launch for at most maxSteps basic blocks. It leaves l as it is.
func (p *Program) Run(k *random.Kernel, l *random.Launch, maxSteps int) (*Trace, error) {
	var request []byte
	put := func(numbers ...int) {
		for _, n := range numbers {
			request = binary.LittleEndian.AppendUint64(request, uint64(n))
		}
	}
	flag := map[bool]int{true: 1}
	put(int(k.Seed), flag[k.Barriers], maxSteps, len(l.Memory), len(l.Args), l.Dims)
	put(l.Global[:]...)
	put(l.Local[:]...)
	put(l.Offset[:]...)
	request = append(request, l.Memory...)
	for i, arg := range l.Args {
		put(flag[k.Params[i].Kind == random.Buffer], arg.Start, arg.Size+len(arg.Value))
		request = append(request, arg.Value...)
	}
	if _, err := p.requests.Write(request); err != nil {
		return nil, err
	}

	var reply struct{ Status, Steps, Bytes uint64 }
	if err := binary.Read(p.replies, binary.LittleEndian, &reply); err != nil {
		return nil, fmt.Errorf("the harness did not answer for %s: %w", k.Name, err)
	}
	if reply.Status != 0 {
		return nil, rejections[reply.Status]
	}
	events := make([]byte, reply.Bytes)
	if _, err := io.ReadFull(p.replies, events); err != nil {
		return nil, err
	}
	return replay(k, l, events), nil
}
