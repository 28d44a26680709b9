package launches

import (
	"embed"
	"errors"
	"slices"

	"github.com/hpart/hpart/datasets"
	"github.com/hpart/hpart/internal/training/workload"
)

// A Class says what limits a program, on a CPU beside a discrete GPU.
type Class string

// The classes, as workload files name them.
const (
	MemoryBound   Class = "memory"
	TransferBound Class = "transfer"
	ComputeBound  Class = "compute"
)

var classes = []Class{MemoryBound, TransferBound, ComputeBound}

// A Size is one of the three at which each program runs.
type Size string

// The sizes.
const (
	Small  Size = "small"
	Medium Size = "medium"
	Large  Size = "large"
)

var sizes = []Size{Small, Medium, Large}

// An entry is a program, with what its author knows of it.
// The baselines rest on this and not on hpart's analysis.
type entry struct {
	name  string
	class Class
	// n is the workload's n at each size.
	n [3]int64
	// updated names the output that the kernel also reads.
	updated string
	// blocks says that the unchanged kernel can run on equal blocks of its range
	// and buffers, as StarPU needs. Every block gets all of the buffer named shared.
	blocks bool
	shared string
}

// entries was fixed before the first measurement, and figures from another list
// cannot be compared. The classes take turns, so that a run cut short has all three.
var entries = []entry{
	{name: "saxpy", class: MemoryBound, n: [3]int64{1 << 12, 1 << 19, 1 << 24}, updated: "y", blocks: true},
	{name: "black_scholes", class: TransferBound, n: [3]int64{1 << 10, 1 << 18, 6 << 20}, blocks: true},
	{name: "sgemm", class: ComputeBound, n: [3]int64{64, 512, 2048}, blocks: true, shared: "b"},

	{name: "gemv", class: MemoryBound, n: [3]int64{128, 1536, 7680}, blocks: true, shared: "x"},
	{name: "kmeans_assign", class: TransferBound, n: [3]int64{1 << 10, 1 << 17, 3 << 20}, blocks: true, shared: "centres"},
	{name: "key_stretch", class: ComputeBound, n: [3]int64{1 << 8, 1 << 14, 1 << 19}, blocks: true},

	{name: "triad", class: MemoryBound, n: [3]int64{1 << 9, 1 << 16, 1 << 21}, blocks: true},
	{name: "softmax", class: TransferBound, n: [3]int64{1 << 7, 3 << 12, 1 << 18}, blocks: true},
	{name: "binomial_put", class: ComputeBound, n: [3]int64{16, 1 << 14, 3 << 20}, blocks: true},

	{name: "jacobi2d", class: MemoryBound, n: [3]int64{64, 640, 3072}},
	{name: "bilateral", class: TransferBound, n: [3]int64{36, 576, 2304}},
	{name: "nbody", class: ComputeBound, n: [3]int64{1 << 7, 1 << 12, 1 << 16}, updated: "velocities"},

	{name: "spmv_csr", class: MemoryBound, n: [3]int64{1 << 8, 3 << 13, 5 << 17}},
	{name: "dct8x8", class: TransferBound, n: [3]int64{64, 768, 4096}},
	{name: "mandelbrot", class: ComputeBound, n: [3]int64{64, 512, 4096}},

	{name: "dot_product", class: MemoryBound, n: [3]int64{1 << 13, 1 << 19, 1 << 24}},
	{name: "median3x3", class: TransferBound, n: [3]int64{64, 768, 3072}},
	{name: "conv_layer", class: ComputeBound, n: [3]int64{8, 48, 176}},

	{name: "transpose", class: MemoryBound, n: [3]int64{64, 640, 3840}},
	{name: "crc32_records", class: TransferBound, n: [3]int64{1 << 9, 1 << 15, 1 << 20}},
	{name: "asian_option", class: ComputeBound, n: [3]int64{1 << 8, 1 << 16, 1 << 22}},
}

// heldOut is the name that chooses heldOutEntries in place of entries.
const heldOut = "held-out"

//go:embed heldout
var heldOutFiles embed.FS

// heldOutEntries are not in package datasets. No model is trained on them, and no rule
// of the runtime is tuned on them.
var heldOutEntries = []entry{
	{name: "flat_field", class: MemoryBound, n: [3]int64{32, 256, 1024}},
	{name: "geodetic", class: TransferBound, n: [3]int64{1 << 11, 3 << 16, 3 << 20}},
	{name: "knapsack", class: ComputeBound, n: [3]int64{1 << 8, 1 << 15, 1 << 20}},

	{name: "soil_water", class: MemoryBound, n: [3]int64{1 << 8, 5 << 12, 5 << 16}, updated: "stored"},
	{name: "iban_check", class: TransferBound, n: [3]int64{1 << 11, 3 << 16, 5 << 19}},
	{name: "lyapunov", class: ComputeBound, n: [3]int64{32, 384, 3072}},

	{name: "order_totals", class: MemoryBound, n: [3]int64{1 << 11, 5 << 15, 5 << 19}},
	{name: "rank_correlation", class: TransferBound, n: [3]int64{1 << 7, 1 << 14, 1 << 18}},

	{name: "tetra_volumes", class: MemoryBound, n: [3]int64{1 << 10, 1 << 17, 1 << 21}},
	{name: "contour_length", class: TransferBound, n: [3]int64{64, 768, 2816}},
}

var allEntries = slices.Concat(entries, heldOutEntries)

func findEntry(name string) *entry {
	if i := slices.IndexFunc(allEntries, func(e entry) bool { return e.name == name }); i >= 0 {
		return &allEntries[i]
	}
	return nil
}

func (e *entry) isHeldOut() bool { return slices.Contains(heldOutEntries, *e) }

// read returns the entry's workload, with its source.
func (e *entry) read() (*workload.Workload, error) {
	files, stem := datasets.Files, "programs/"+e.name
	if e.isHeldOut() {
		files, stem = heldOutFiles, "heldout/"+e.name
	}
	text, textErr := files.ReadFile(stem + workload.Extension)
	source, sourceErr := files.ReadFile(stem + ".cl")
	if err := errors.Join(textErr, sourceErr); err != nil {
		return nil, err
	}
	load, err := workload.Parse(e.name, text)
	if err != nil {
		return nil, err
	}
	load.Code.Source = string(source)
	return load, nil
}

func (e *entry) at(size Size) int64 { return e.n[slices.Index(sizes, size)] }
