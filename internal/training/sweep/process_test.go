package sweep

import (
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/child"
)

const (
	slowArgument = "slow-worker"
	// slowTimeout is shorter than the time between two heartbeats.
	slowTimeout = heartbeatEvery * 4 / 5
)

// serveSlowly stands in for a healthy worker with a long build, which then hangs.
func serveSlowly() {
	_ = child.Reply(os.Stdout, reply{})
	_ = child.Reply(os.Stdout, reply{Building: true})
	time.Sleep(2 * (slowTimeout + heartbeatEvery))
	_ = child.Reply(os.Stdout, reply{})
	time.Sleep(heartbeatEvery)
	_ = child.Reply(os.Stdout, reply{Row: &sweepfile.Row{Program: "measured"}})
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func TestOnlyACallCountsAgainstTheTimeout(t *testing.T) {
	var p process
	if err := p.Start(exec.Command(os.Args[0], slowArgument)); err != nil {
		t.Fatal(err)
	}
	defer p.Stop()
	// The first reply says only that the process has started.
	if _, err := p.Receive(t.Context(), startTimeout); err != nil {
		t.Fatal(err)
	}
	var got []string
	_, err := p.exchange(t.Context(), request{}, slowTimeout, func(r sweepfile.Row) { got = append(got, r.Program) })
	if !slices.Equal(got, []string{"measured"}) || err == nil || !strings.Contains(err.Error(), "--timeout") {
		t.Errorf("got the rows %q, then %v", got, err)
	}
}
