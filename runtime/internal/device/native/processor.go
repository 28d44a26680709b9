package native

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/cpu"
)

// A Processor is the host's.
type Processor struct {
	Name     string
	ClockMHz int
	// Memory is the host's, in bytes.
	Memory int64
	// identity differs between processors that a compiler would build differently for.
	identity string
}

// Host describes the processor that this process runs on.
var Host = sync.OnceValue(func() Processor {
	facts := readFacts("/proc/cpuinfo")
	p := Processor{Name: cmp.Or(facts["model name"], runtime.GOARCH+" processor")}
	// An emulator shows its host's file, but answers the processor's own instructions itself.
	p.identity = fmt.Sprintln(runtime.GOARCH, cpu.X86, cpu.ARM64)
	for _, key := range []string{"vendor_id", "cpu family", "model", "flags", "CPU implementer", "CPU part", "Features"} {
		p.identity += facts[key] + "\n"
	}
	// The clock of the moment serves only where it never changes, as in a virtual machine.
	megahertz := leadingNumber(facts["cpu MHz"])
	if text, err := os.ReadFile("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"); err == nil {
		megahertz = leadingNumber(string(text)) / 1000
	}
	p.ClockMHz = int(math.Round(megahertz))
	p.Memory = cmp.Or(int64(leadingNumber(readFacts("/proc/meminfo")["MemTotal"]))<<10, 4<<30)
	return p
})

// readFacts returns the lines "key: value" of a file, up to its first empty one.
func readFacts(path string) map[string]string {
	facts := map[string]string{}
	file, err := os.Open(path)
	if err != nil {
		return facts
	}
	defer func() { _ = file.Close() }()
	for lines := bufio.NewScanner(file); lines.Scan() && lines.Text() != ""; {
		key, value, _ := strings.Cut(lines.Text(), ":")
		facts[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	return facts
}

// leadingNumber returns 0 if there is none.
func leadingNumber(text string) float64 {
	first, _, _ := strings.Cut(strings.TrimSpace(text), " ")
	x, _ := strconv.ParseFloat(first, 64)
	return x
}
