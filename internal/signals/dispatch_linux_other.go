//go:build linux && !amd64

package signals

// dispatcher returns the host's action: on other processors a division does not trap.
func dispatcher(host, _ action) action { return host }

func isBehindDispatcher(action) bool { return false }
