//go:build !linux

package obstacle

func addressSpaceLimit() (bytes uint64, limited bool) { return 0, false }
