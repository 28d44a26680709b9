//go:build linux

package builtins

import (
	"flag"
	"os"
	"os/exec"
	"testing"
	"unsafe"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/internal/abi"
	"github.com/hpart/hpart/internal/plain"
	"github.com/hpart/hpart/training/internal/conformance/bare"
)

var samplesFlag = flag.Int("samples", 10_000, "how many random arguments each math function gets")

// widest builds for this processor's widest vectors.
func widest() string { return "gcc" + bare.Processors()[0] }

// build builds the kernel called test.
func build(t *testing.T, toolchain bare.Toolchain, source string) *bare.Program {
	t.Helper()
	return buildVariant(t, toolchain, source, abi.Variant{})
}

func buildVariant(t *testing.T, toolchain bare.Toolchain, source string, variant abi.Variant) *bare.Program {
	t.Helper()
	if _, err := exec.LookPath(toolchain.Compiler[0]); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	compiled, err := compiler.CompileSource("test.cl", []byte(source), compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	builder, err := bare.NewBuilder(toolchain, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	program, err := builder.Build(compiled.Program, "test", variant)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func line(items int) plain.Range { return plain.Range{Dims: 1, Global: [3]int{items}} }

func run(t *testing.T, program *bare.Program, items int, args ...plain.Arg) {
	t.Helper()
	if err := program.Run(line(items), bare.Args(args...), 0); err != nil {
		t.Fatal(err)
	}
}

func bytesOf[T any](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), len(data)*int(unsafe.Sizeof(data[0])))
}

func buffer[T any](data []T) plain.Arg { return plain.Arg{Buffer: bytesOf(data)} }

func value(n int) plain.Arg { return plain.Arg{Value: bytesOf([]int32{int32(n)})} }
