// Package measured is the table of the engines' constants that depend on the hardware.
//
// All were chosen on one kind of machine: an NVIDIA H100 80GB on PCIe 5 (50 GB/s each way,
// NVIDIA's driver 580), beside 16 Xeon cores of a virtual machine. Each comment gives the
// observation on that machine from which its constant follows. A value that suits another
// machine badly costs time there, and never changes a result.
package measured

import "time"

// The link, and the device's copy engine.
const (
	// CopyCallBytes is roughly what the link moves in the time that one more copy command costs.
	CopyCallBytes = 128 << 10
	// SmallGapBytes between two runs cost less to carry than to skip, unless the gap recurs between rows.
	SmallGapBytes = 128
	// WideRowBytes is the width below which the copy engine is slow on a rectangle of many rows.
	WideRowBytes = 64
	// RowsWorthACopy is the number of regular rows that pay for a rectangle copy of their own.
	RowsWorthACopy = 8
	// InlineCopyBytes is about what the driver copies along with a command, sooner than the
	// copy kernel would have started.
	InlineCopyBytes = 64 << 10
	// InlineCopies is the most uploads that the driver makes sooner, one by one, than the
	// copy kernel makes them together.
	InlineCopies = 3
	// CopyKernelGroups keep half a megabyte in flight, which fills the link and leaves most
	// of the GPU to other kernels. An odd number gives each work-group both directions.
	CopyKernelGroups = 127
	// SmallCopyBytes is the most that one work-group copies. The host has such a download
	// 5 us sooner than from the copy engine and the driver's wait.
	SmallCopyBytes = 8 << 10
)

// Staging and merging on the host.
const (
	// BatchesInFlight keep the worker pool and the device busy, and their staging in the processor's cache.
	BatchesInFlight = 8
	// StagingChunkBytes is what a worker packs or unpacks at a time: about 20 us of copying.
	StagingChunkBytes = 128 << 10
	// SoloCopyBytes are copied before another thread would have woken.
	SoloCopyBytes = 256 << 10
	// HostChunkBytes is what a thread takes at a time when it copies or merges within the
	// host's memory: enough to be worth waking it, and within its cache.
	HostChunkBytes = 256 << 10
)

// Threads. Waking one takes 25 to 30 us.
const (
	// WorkerLinger is how long an idle worker stays awake when more work is likely: a few
	// times what waking the pool takes.
	WorkerLinger = 300 * time.Microsecond
	// PollPatience is how long a thread polls for the end of a device's work before it sleeps.
	PollPatience = 400 * time.Microsecond
	// ShortPacket is the run time below which one more enqueue costs more than is gained by
	// leaving pieces for other devices to steal.
	ShortPacket = 500 * time.Microsecond
	// BurstInterval is the time between queued launches below which a second thread that
	// enqueues them pays, and WakeEnqueues how many enqueues waking that thread can take.
	BurstInterval = 30 * time.Microsecond
	WakeEnqueues  = 30
)

// Choosing among devices, in seconds unless they say otherwise.
const (
	// LinkThreads saturate the link. More only take cores from the CPU.
	LinkThreads = 16
	// SmallLaunchBytes move sooner whole than the host could look in an index for the part that is needed.
	SmallLaunchBytes = 256 << 10
	// MinLoopStep is the time of a GPU's kernel below which no other layout of resident data
	// pays for its own launch.
	MinLoopStep = 40e-6
	// FillingItems for each compute unit keep a GPU so busy that no other kernel runs beside them.
	// The number is an estimate: stencils of twice as many lost by having several queues.
	FillingItems = 4096
	// MinGroupSearch is the time of a GPU's kernel below which the host sets the pace, whatever
	// the local size.
	MinGroupSearch = 15e-6
	// The first trial of one more device loses LeastFirstTrial where calls are brief, and up to
	// MostFirstTrial where plans have many runs of bytes.
	LeastFirstTrial, MostFirstTrial = 1.5e-3, 10e-3
	// ColdCall is what sleeping threads and cold caches can add to a call, whatever the model says.
	ColdCall = 150e-6
	// In a call under BriefMix, or BriefStagedMix if the cores copy much of its data, a device's
	// start takes longer than a small share does.
	BriefMix, BriefStagedMix = 320e-6, 600e-6
	// FirstCompile is what PoCL takes, at a kernel's first enqueue, to finish compiling it.
	FirstCompile = 0.05
)

// Cutting a launch into pieces.
const (
	// StagedPieceOverhead and PinnedPieceOverhead are the bytes that move in the driver's time
	// for one piece, of ordinary and of pinned memory.
	StagedPieceOverhead, PinnedPieceOverhead = 160 << 10, 384 << 10
	// The Min and Max constants bound the bytes that a piece moves.
	MinStagedPiece, MaxStagedPiece = 2 << 20, 4 << 20
	MinPinnedPiece, MaxPinnedPiece = 4 << 20, 12 << 20
	// StagedDepth and PinnedDepth are how many pieces are on their way at once.
	StagedDepth, PinnedDepth = 10, 6
	// CopyEnginePieceFactor enlarges pieces that the copy engine moves, since its calls cost
	// more than the copy kernel's.
	CopyEnginePieceFactor = 2
	// RunBytes is what the link moves in the time to start one more run of bytes within a copy.
	RunBytes = 128
	// RepeatBytes may go up more than once before one copy for all pieces pays.
	RepeatBytes = 256 << 10
	// CachedResultBytes can be expected to stay in the processor's caches.
	CachedResultBytes = 8 << 20
)

// Kernels that address pinned memory across the link. model.Bus has the formulas.
const (
	// HeavyOperations for each byte moved keep the GPU as busy as its link.
	HeavyOperations = 200
	// From EngineBytes on, the copy engine moves pinned memory 1.1 to 1.2 times as fast as the copy kernel.
	EngineBytes = 24 << 20
	// TinyBytes cross the link, however badly, in less time than a copy takes to start.
	TinyBytes = 96 << 10
	// A work-item can wait for the link in FewAccesses accesses. ManyItems hide any such wait.
	FewAccesses, ManyItems = 16, 1 << 15
	// The accesses of WarpItems are joined into requests, which are mostly headers below RequestBytes.
	WarpItems, RequestBytes = 32, 128
	// InstructionBytes is the widest load or store. Wider elements crossed the link up to 11 times slower.
	InstructionBytes = 16
)

// Native kernels. These are times of all threads together.
const (
	// SoloWork is the least for which other threads would not take longer to hear of a call than to help with it.
	SoloWork = 5 * time.Microsecond
	// ThreadWork is the least that is worth one more thread.
	ThreadWork = 1500 * time.Nanosecond
	// BoxWork is long enough to stream well, and short enough that threads end together
	// and are soon free for a copy.
	BoxWork = 30 * time.Microsecond
	// LongWork is worth waking threads for.
	LongWork = 200 * time.Microsecond
)
