//go:build linux

package remote_test

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	hpart "github.com/hpart/hpart/runtime"
)

func TestNodeLostBeforeItsLinkIsTimedIsNamed(t *testing.T) {
	if !beside(t, "-n 2") {
		return
	}
	ctx := open(t, hpart.Options{Devices: "remote"})
	must(t, signal(1, syscall.SIGKILL))
	_, err := ctx.MeasureLinks(time.Second / 2)
	wantError(t, err, "10.77.0.101 is lost")
}

func TestPlatformFileServesAnyChoiceOfItsDevices(t *testing.T) {
	if !beside(t, "-n 2 -d 2") {
		return
	}
	// Device 0 is local, 1 and 2 are on the first node, and 3 is on the second.
	platform, written, err := open(t, hpart.Options{Devices: "0,1,2,3"}).Platform()
	must(t, err)
	path := filepath.Join(t.TempDir(), "all.platform")
	must(t, os.WriteFile(path, []byte(platform.String()), 0o666))
	t.Setenv("HPART_PLATFORM", path)
	for _, devices := range []string{"2", "1,3", "0,0", "1,1,2", "3,3,3"} {
		ctx := open(t, hpart.Options{Devices: devices})
		var want []string
		for _, d := range ctx.Devices() {
			want = append(want, written[d.Number])
		}
		if _, names, err := ctx.Platform(); err != nil || !slices.Equal(names, want) {
			t.Errorf("devices %s are %v, %v; want %v", devices, names, err, want)
		}
	}
	_, err = hpart.Open(hpart.Options{Devices: "3,4"})
	wantError(t, err, "has no device cpu3")
}
