// Package dryrun asks the runtime's planner what it would do with a launch, with no device.
// It serves the hpart command, which cannot import the planner, and is not part of the API.
package dryrun

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/runtime/internal/plan"
)

// A Sharing says how devices share one argument.
type Sharing struct {
	// Strategy has the names that the runtime's reports use.
	Strategy string
	// Merged is the bytes that several devices may write.
	Merged int64
}

// An Obstacle is an access that keeps a launch on one device.
type Obstacle struct {
	Param int
	Note  artifact.Note
}

// Plan splits a launch evenly between two devices with memory of their own, and returns a
// Sharing for each parameter. If onePiece is set, or there is an obstacle, one device runs it all.
func Plan(k *artifact.Kernel, l *region.Launch, onePiece bool) ([]Sharing, *Obstacle, error) {
	request := &plan.Request{
		Kernel: k, Launch: l, Evaluators: []*region.Evaluator{region.New(k, l)}, Buffers: buffers(k, l),
		FreeLocal: !k.SeesGroups, Tuning: plan.DefaultTuning(1), OnePiece: onePiece,
		Devices: []plan.Device{device(0.5), device(0.5)},
	}
	if onePiece {
		request.Devices = []plan.Device{device(1)}
	}
	p, err := plan.Build(request)
	var obstacle *plan.Obstacle
	if errors.As(err, &obstacle) && !onePiece {
		sharings, _, err := Plan(k, l, true)
		return sharings, describe(obstacle), err
	}
	if err != nil {
		return nil, nil, err
	}
	sharings := slices.Repeat([]Sharing{{Strategy: plan.Unused.String()}}, len(k.Params))
	for _, s := range p.Buffers {
		for _, m := range s.Members {
			sharings[m.Param] = Sharing{s.Strategy.String(), s.Contested.Bytes()}
		}
	}
	return sharings, nil, nil
}

// describe returns nil for an obstacle that is not in the source: a range too small to cut.
func describe(o *plan.Obstacle) *Obstacle {
	if o.Access == nil {
		return nil
	}
	message := strings.TrimPrefix(o.Reason, o.Access.Pos.String()+": ")
	return &Obstacle{o.Access.Param, artifact.Note{Pos: o.Access.Pos, Message: message}}
}

func device(share float64) plan.Device {
	const ample = math.MaxInt64 / 2
	return plan.Device{Share: share, Memory: ample, MaxAllocation: ample, ConstantMemory: ample}
}

// buffers joins the arguments that overlap.
func buffers(k *artifact.Kernel, l *region.Launch) []plan.Buffer {
	all := make([]plan.Buffer, len(k.Params))
	for i, p := range k.Params {
		arg := &l.Args[i]
		if !p.IsBuffer() && p.Kind != artifact.Image || arg.Size == 0 {
			continue
		}
		place := region.Place{Buffer: i}
		if l.Places != nil && p.IsBuffer() {
			place = l.Places[i]
		}
		b := &all[place.Buffer]
		b.Members = append(b.Members, plan.Member{Param: i, Offset: place.Offset})
		b.Size = max(b.Size, place.Offset+arg.Size)
		if p.Kind == artifact.Image {
			b.PixelSize = arg.Image[3]
		}
	}
	return slices.DeleteFunc(all, func(b plan.Buffer) bool { return b.Members == nil })
}
