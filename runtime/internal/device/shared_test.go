package device

import (
	"strings"
	"testing"
)

func TestADriverMustShowThatItsKernelsReachBeyondABuffer(t *testing.T) {
	for _, q := range queuesWithHostAccess(t) {
		if q.hostBuffers {
			continue
		}
		if err := q.tryReach(reachSource); err != nil {
			t.Errorf("%s: %v", q.device.Info.Name, err)
		}
		// These kernels behave as the real one would on other drivers.
		for driver, change := range map[string][2]string{
			"keeps accesses inside the buffer": {"anchor + distance", "anchor + (distance & 1020)"},
			"has addresses of its own":         {"(ulong)anchor !=", "(ulong)anchor + 4096 !="},
		} {
			if q.tryReach(strings.ReplaceAll(reachSource, change[0], change[1])) == nil {
				t.Errorf("a driver that %s would be trusted", driver)
			}
		}
	}
}
