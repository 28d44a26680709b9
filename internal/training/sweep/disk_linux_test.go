package sweep

import (
	"os"
	"strings"
	"testing"
)

func TestAFullDiskStopsTheSweep(t *testing.T) {
	options := testOptions(t, "saxpy")
	options.Sizes = 2
	options.Progress = func(Progress) {
		if err := os.Symlink("/dev/full", journalPath(options.Output)); err != nil {
			t.Error(err)
		}
	}
	summary, err := Run(t.Context(), options)
	if err == nil || !strings.Contains(err.Error(), "no space left on device; the sweep has stopped") {
		t.Errorf("got %v", err)
	}
	if rows, err := os.ReadFile(options.Output); err != nil || len(rows) > 0 || summary.Failed > 0 {
		t.Errorf("%d launches failed, and the sweep holds %q (%v)", summary.Failed, rows, err)
	}
}
