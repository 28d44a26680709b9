package isolate

import (
	"strings"
	"testing"
)

func TestRelayDropsOnlyTheDumpOfASignal(t *testing.T) {
	const panicked = "panic: nil\n[signal SIGSEGV: segmentation violation]\n\ngoroutine 1"
	for text, want := range map[string]string{
		"free(): invalid size\nSIGABRT: abort\nPC=0x1\n\ngoroutine 1\n": "free(): invalid size\n",
		panicked: panicked,
	} {
		var got strings.Builder
		if relay(&got, strings.NewReader(text)); got.String() != want {
			t.Errorf("got %q, want %q", got.String(), want)
		}
	}
}
