package model

import (
	"testing"

	"github.com/hpart/hpart/features"
)

func TestPinningMattersOnlyWhereMemoryMoves(t *testing.T) {
	eachModel(t, func(t *testing.T, m *Model) {
		same := func(devices ...Device) bool {
			ordinary := m.Predict(streaming(1<<22, 8, features.Ordinary), devices)
			pinned := m.Predict(streaming(1<<22, 8, features.Pinned), devices)
			alone, halves := []float64{1, 0}, []float64{0.5, 0.5}
			return ordinary.Seconds(alone) == pinned.Seconds(alone) && ordinary.Seconds(halves) == pinned.Seconds(halves)
		}
		if !same(laptopCPU, integrated) || !same(serverCPU, serverCPU) {
			t.Error("pinning changes the times of devices that work in place")
		}
		if same(serverCPU, serverGPU) {
			t.Error("pinning does not change the times of a discrete GPU")
		}
	})
}
