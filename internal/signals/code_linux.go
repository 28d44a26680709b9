package signals

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// A segment is the machine code of one program or library.
type segment struct{ start, end uintptr }

type segments []segment

// loadedCode returns the process's code. Without /proc it is empty, and every new
// handler then counts as a driver's.
func loadedCode() segments {
	maps, _ := os.ReadFile("/proc/self/maps")
	var code segments
	for line := range strings.Lines(string(maps)) {
		var s segment
		var rights string
		_, err := fmt.Sscanf(line, "%x-%x %s", &s.start, &s.end, &rights)
		if err == nil && strings.Contains(rights, "x") {
			code = append(code, s)
		}
	}
	return code
}

// find returns the index of the segment that holds an address, or -1.
func (code segments) find(address uintptr) int {
	return slices.IndexFunc(code, func(s segment) bool { return s.start <= address && address < s.end })
}
