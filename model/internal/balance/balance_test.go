package balance

import (
	"math"
	"testing"

	"github.com/hpart/hpart/model/cost"
)

func TestSharesFollowSpeedBySize(t *testing.T) {
	steady, slowing := cost.Table{{}, {Size: 1, Seconds: 1}}, cost.Table{{}, {Size: 3, Seconds: 3}, {Size: 4, Seconds: 5}}
	late, flat := cost.Table{{Seconds: 8}, {Size: 100, Seconds: 9}}, cost.Table{{Seconds: 1}, {Size: 50, Seconds: 1}, {Size: 51, Seconds: 2}}
	for _, c := range []struct {
		times []cost.Table
		total float64
		want  []float64
	}{
		{[]cost.Table{steady, slowing, late}, 4, []float64{2, 2, 0}},
		{[]cost.Table{steady, slowing, late}, 12, []float64{7, 5, 0}},
		{[]cost.Table{steady, slowing, late}, 115, []float64{9, 6, 100}},
		{[]cost.Table{steady, flat, flat}, 21, []float64{1, 10, 10}},
		{[]cost.Table{nil, steady}, 5, []float64{5, 0}},
	} {
		for i, share := range Shares(c.times, c.total) {
			if !(math.Abs(share*c.total-c.want[i]) < 1e-4) {
				t.Errorf("of %g, device %d gets %g, want %g", c.total, i, share*c.total, c.want[i])
			}
		}
	}
}
