// Package builtins tests the builtin functions of native code against the OpenCL
// specification: by the C library's long doubles, and by exact arithmetic in Go.
package builtins
