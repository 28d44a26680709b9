// Package datasets holds the benchmark programs that hpart measures and trains on.
// Each is an OpenCL C file beside a workload file, which docs/formats.md describes.
package datasets

import "embed"

// Files holds programs/NAME.cl and programs/NAME.workload for each program.
//
//go:embed programs
var Files embed.FS

// Recorded names the programs that every sweep in the folder sweeps has measured.
var Recorded = []string{
	"asian_option", "bfs_step", "bilateral", "binomial_put", "biquad", "black_scholes", "block_scan",
	"byte_histogram", "conv_layer", "coulomb_grid", "crc32_records", "dct8x8", "dot_product", "fft_stage", "gemv",
	"heat3d", "ising_chains", "jacobi2d", "key_stretch", "kmeans_assign", "lattice_boltzmann", "lennard_jones",
	"mandelbrot", "median3x3", "nbody", "nearest_neighbours", "oriented_gradients", "pagerank", "periodogram",
	"philox_normal", "saxpy", "sgemm", "softmax", "sphere_tracer", "spmv_csr", "spmv_ell", "terrain_noise",
	"transpose", "triad", "volume_render",
}

// SealedFamilies are kept for a final score: no fold of an evaluation trains on them.
// They hold a fifth of the programs, and were named before any sweep had measured them.
// Whoever changes the model after seeing their scores names others first.
var SealedFamilies = []string{"geometry", "sequences", "text", "tomography", "video"}
