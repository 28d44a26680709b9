package hpart

import (
	"math"
	"testing"

	"github.com/hpart/hpart/model/cost"
)

func TestAnExchangeAmongPeersSparesTheHostsLink(t *testing.T) {
	for options, want := range map[string]float64{"via host": 8, "pack 0.25s": 1.5} {
		platform := must(cost.ParsePlatform("p", []byte("hpart platform 1\nchannel c bandwidth 1MB/s\nswitch s\n"+
			"device d[1..4] "+options+"\nlink host s c\nlink s d[1..4] c")))
		e := exchangeExpr(platform, []string{"d1", "d2", "d3", "d4"}, []int64{1e6, 1e6, 1e6, 1e6})
		if got := must(platform.Evaluate(e)).Seconds; math.Abs(got-want) > 1e-9 {
			t.Errorf("%s: got %g s, want %g", options, got, want)
		}
	}
}
