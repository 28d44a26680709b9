//go:build !linux

package telemetry

func availableSeconds() float64 { return 0 }
