//go:build !amd64

package crew

func pause() {}
