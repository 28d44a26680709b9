//go:build linux

package bare

import (
	"flag"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"
)

var (
	ccFlag       = flag.String("cc", "", "a C compiler and its flags, to build native code with in place of the usual ones")
	emulatorFlag = flag.String("emulator", "", "what runs the programs that -cc builds, such as qemu-aarch64")
)

// A Toolchain is a command that builds C, and perhaps one that runs the result.
type Toolchain struct{ Compiler, Emulator []string }

func (t Toolchain) String() string { return strings.Join(t.Compiler, " ") }

// Toolchains returns a toolchain for each command, unless the -cc flag names another.
func Toolchains(commands ...string) []Toolchain {
	if *ccFlag != "" {
		return []Toolchain{{strings.Fields(*ccFlag), strings.Fields(*emulatorFlag)}}
	}
	var all []Toolchain
	for _, command := range commands {
		all = append(all, Toolchain{Compiler: strings.Fields(command)})
	}
	return all
}

// Sanitized are the flags that make a bad address or undefined behaviour end a run.
const Sanitized = " -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -DSANITIZED"

// Processors returns flags for each form of native code that this processor runs,
// from the widest. The last has no flag, and so no special instructions.
func Processors() []string {
	all := []string{""}
	if runtime.GOARCH == "amd64" && cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		all = append(all, " -march=x86-64-v3")
		if cpu.X86.HasAVX512VL && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512BW {
			all = append(all, " -march=x86-64-v4")
		}
	}
	slices.Reverse(all)
	return all
}
