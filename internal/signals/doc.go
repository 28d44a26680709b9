// Package signals protects the process's signal handlers from OpenCL drivers.
//
// Drivers let LLVM install handlers for some fifteen signals, as they start and as they
// build. Those swallow SIGUSR1 and SIGTRAP, and serve for one fault only: a second thread
// that faults meanwhile ends the process. [Preserve] puts the host's back.
//
// A driver keeps one handler: PoCL's for SIGFPE, without which a kernel that divides by
// zero would end the process. It sees only the faults of the driver's own threads. Those
// are known by their signal mask, which they inherit from the thread that starts the driver.
package signals
