// Package signals protects the process's signal handlers from OpenCL drivers.
//
// PoCL lets LLVM install handlers when it starts. They swallow SIGUSR1 and the
// first SIGQUIT, and on SIGABRT can wait for ever for the allocator's lock.
package signals
