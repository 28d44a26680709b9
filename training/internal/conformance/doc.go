// Package conformance holds tests that judge the compiler and the runtime by
// oracles that share no code with them. CONTRIBUTING.md describes them.
//
// The tests here take kernels from package random and run them under package
// native. The addresses touched must lie in the inferred regions, and split runs
// must leave the same bytes. Package piglit runs another project's test kernels.
package conformance
