package background

import (
	"testing"
	"time"
)

func TestWaitOutlastsWorkAndWhatItStarts(t *testing.T) {
	for range 2 {
		ended := false
		Go(func() {
			Go(func() {
				time.Sleep(time.Millisecond)
				ended = true
			})
		})
		Wait()
		if !ended {
			t.Fatal("Wait has returned while work was running")
		}
	}
}
