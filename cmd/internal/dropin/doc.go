// Package dropin is the OpenCL that `hpart exec` shows an unmodified program: one platform
// with one device, behind which a context of the runtime uses all the machine's.
//
//	program -> loader -> cmd/icd/shim.c -> Call -> entries -> runtime
//	                                                      \-> driver, for what hpart cannot take
//
// Each entry takes its function's arguments as one struct, checks them as the specification
// says, and then delegates. Every cl_mem is managed memory, so the runtime orders commands by
// the bytes that they touch; event.go adds what OpenCL's queues and events promise beyond that.
package dropin
