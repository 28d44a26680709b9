package signals

// The handlers between which dispatch chooses. It reads them while a signal is handled.
var (
	hostAction    action
	driverHandler uintptr
)

// dispatch is a C signal handler for SIGFPE. It jumps to the driver's handler if a thread
// with driverMask has faulted, and otherwise does what hostAction says.
func dispatch() //nolint:unused // dispatchAddress names it in assembly

// dispatchAddress returns where C can call dispatch.
func dispatchAddress() uintptr

// dispatcher returns the action that shares SIGFPE between the host and a driver.
func dispatcher(host, driver action) action {
	if host.handler != dispatchAddress() {
		hostAction = host
	}
	driverHandler = driver.handler
	shared := hostAction
	if hostAction.handler <= ignored {
		shared = driver // which has a restorer
	}
	shared.handler = dispatchAddress()
	shared.flags = shared.flags&^resetHand | withInfo | onStack
	return shared
}

// isBehindDispatcher reports whether an action is the one that dispatch takes for the host's.
func isBehindDispatcher(a action) bool {
	return driverHandler != 0 && a.handler == hostAction.handler
}
