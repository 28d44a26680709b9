// Package pipeline is the engine for ordinary memory: it carries out a plan whose buffers
// start on the host, and must be back there when the launch ends.
//
// A [Launch] gives each device that takes part a runner, which claims pieces from the
// scheduler until none is left for it:
//
//	launch.go       starts the runners, and resumes what a failed device has left
//	pipeline.go     the runner for a driver: overlaps uploads, kernels and downloads
//	piece.go        begins a piece, and ends or abandons it
//	placement.go    decides where the piece's kernel finds each buffer, and lists the copies
//	batch.go        gathers copies and a kernel into what one staging area carries
//	submit.go       enqueues a batch, and waits for it
//	staging.go      packs and unpacks a batch on the worker pool
//	synchronous.go  the runner for native code: one piece after another, mostly in place
//	merge.go        joins the results of pieces that wrote to private copies
//
// Each piece takes effect exactly once. One that fails is open to another device
// only if the bytes that it reads are as they were, and the failed device can no
// longer write the host's memory; otherwise the launch is Lost.
package pipeline
