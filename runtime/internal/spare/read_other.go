//go:build !linux

package spare

func read() float64 { return 0 }
