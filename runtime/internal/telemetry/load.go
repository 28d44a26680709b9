package telemetry

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A HostLoad measures how much of the host's cores other processes leave to this one.
// It is safe for concurrent use. Its zero value is ready.
type HostLoad struct {
	mu sync.Mutex
	// At the last reading, the cores had been idle or this process's for so many seconds.
	at      time.Time
	seconds float64
	// taken is the part of the cores that other processes had between the last two readings.
	taken float64
}

// idleTick is the resolution of the system's count of idle time.
const idleTick = 10 * time.Millisecond

// Free returns the part of the process's cores that was idle or its own between the last
// two readings, or 1 if the system does not say. It takes a reading, in about 10 us, only
// once enough time has passed for that to be good to a sixteenth.
func (m *HostLoad) Free() float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	now, cores := time.Now(), runtime.NumCPU()
	if now.Sub(m.at) >= max(idleTick, 16*idleTick/time.Duration(cores)) {
		m.note(now, availableSeconds(), cores)
	}
	return 1 - m.taken
}

// note takes in a reading, which is 0 if it failed.
func (m *HostLoad) note(now time.Time, seconds float64, cores int) {
	m.taken = 0
	if seconds > 0 && m.seconds > 0 {
		available := (seconds - m.seconds) / now.Sub(m.at).Seconds() / float64(cores)
		m.taken = 1 - min(max(available, 0), 1)
	}
	m.at, m.seconds = now, seconds
}

// IsHostIdle watches the cores for a moment, and reports whether no process, this one included,
// has used much of them. It reports false if the system does not say.
func IsHostIdle() bool {
	const moment, nearlyAll = 8 * idleTick, 0.8
	before := readIdleSeconds()
	time.Sleep(moment)
	return readIdleSeconds()-before >= nearlyAll*moment.Seconds()*float64(runtime.NumCPU())
}

// readIdleSeconds returns the seconds for which all cores have been idle, or 0 if the system does not say.
func readIdleSeconds() float64 {
	uptime, _ := os.ReadFile("/proc/uptime") // no text has no idle time
	return idleSeconds(string(uptime))
}

// idleSeconds returns the sum over all cores that the text of /proc/uptime gives, or 0.
func idleSeconds(uptime string) float64 {
	_, idle, _ := strings.Cut(strings.TrimSpace(uptime), " ")
	seconds, _ := strconv.ParseFloat(idle, 64)
	return seconds
}
