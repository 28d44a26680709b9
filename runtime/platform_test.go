package hpart

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestAPlatformFileDecidesWhichDevicesAreWorthUsing(t *testing.T) {
	_, names, err := open(t, Options{Discrete: true}).Platform()
	mustDo(err)
	path := filepath.Join(t.TempDir(), "two devices.platform")
	t.Setenv("HPART_PLATFORM", path)
	describe := func(format string, args ...any) {
		mustDo(os.WriteFile(path, fmt.Appendf(nil, "hpart platform 1\n"+format, args...), 0o666))
	}
	k := compile(t, "kernel void k(global int *a) { a[get_global_id(0)]++; }")
	for slow := range 2 {
		describe("channel fast bandwidth 10GB/s\nchannel slow bandwidth 1kB/s\ndevice %s\ndevice %s\nlink host %[1]s slow\nlink host %[2]s fast",
			names[slow], names[1-slow])
		var report Report
		mustDo(open(t, Options{Discrete: true}).With(Overrides{Report: &report}).Run(k, Range1D(1<<16), Buffer(make([]int32, 1<<16))))
		if report.Devices[slow].Share > 0 {
			t.Errorf("device %d has a slow link, but: %v", slow, &report)
		}
	}
	for text, want := range map[string]string{
		"device %.0s%s":        "has no device " + names[0],
		"device %s\ndevice %s": "no links lead",
		"device %s %s":         "two devices.platform:2:",
	} {
		describe(text, names[0], names[1])
		_, err := Open(Options{Devices: testDevices(t)})
		wantError(t, err, want)
	}
}
