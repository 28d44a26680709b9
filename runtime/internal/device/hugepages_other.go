//go:build !linux

package device

// PreferHugePages does nothing: only Linux takes such advice.
func PreferHugePages([]byte) {}
