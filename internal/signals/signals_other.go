//go:build !linux

package signals

// Preserve calls f.
func Preserve(f func()) { f() }

// AsDriver calls f.
func AsDriver(f func()) { f() }
