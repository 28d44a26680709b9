package telemetry

import (
	"runtime"
	"testing"
	"time"
)

func TestFreeFollowsTheReadings(t *testing.T) {
	var m HostLoad
	for i, c := range []struct {
		uptime string
		want   float64
	}{
		{"50.00 100.00\n", 1}, // the first
		{"51.00 101.00\n", 0.25},
		{"52.00 101.00\n", 0},
		{"53.00 150.00\n", 1}, // the process has only some of the machine's cores
		{"54.00 152.00\n", 0.5},
		{"nonsense", 1},
		{"56.00 153.00\n", 1},
	} {
		if m.note(time.Unix(int64(i), 0), idleSeconds(c.uptime), 4); 1-m.taken != c.want {
			t.Errorf("after %q the part is %g, want %g", c.uptime, 1-m.taken, c.want)
		}
	}
}

func TestOwnTimeCounts(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux is asked")
	}
	first := availableSeconds()
	if first == 0 {
		t.Skip("this system counts no idle time")
	}
	for start := time.Now(); availableSeconds() < first+0.02; {
		if time.Since(start) > 10*time.Second {
			t.Fatal("spinning has not moved the reading")
		}
	}
}
