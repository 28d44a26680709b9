package telemetry

import "syscall"

// availableSeconds returns the seconds for which cores have been idle or have run this process, or 0.
func availableSeconds() float64 {
	var own syscall.Rusage
	idle := readIdleSeconds()
	if idle == 0 || syscall.Getrusage(syscall.RUSAGE_SELF, &own) != nil {
		return 0 // some sandboxes count no idle time
	}
	return idle + float64(own.Utime.Nano()+own.Stime.Nano())/1e9
}
