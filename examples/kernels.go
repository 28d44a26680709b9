// Package examples holds the kernels of the example programs, so that
// "hpart bench programs" times the very code that they run.
package examples

import "embed"

//go:embed jacobi/jacobi.cl kmeans/kmeans.cl cholesky/cholesky.cl
var kernels embed.FS

// Source returns the OpenCL C of an example, such as "jacobi", or "" if it has none here.
func Source(name string) string {
	text, _ := kernels.ReadFile(name + "/" + name + ".cl")
	return string(text)
}
