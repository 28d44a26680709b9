//go:build linux

package node_test

import (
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
