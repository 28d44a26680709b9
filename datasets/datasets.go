// Package datasets holds the benchmark programs that hpart measures and trains on.
// Each is an OpenCL C file beside a workload file, which docs/workloads.md describes.
package datasets

import "embed"

// Files holds programs/NAME.cl and programs/NAME.workload for each program.
//
//go:embed programs
var Files embed.FS
