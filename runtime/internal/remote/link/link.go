// Package link measures the network between the host and its nodes.
package link

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/runtime/internal/device"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

const (
	// Transfers are timed from leastTimed bytes on, each four times the last, up to mostTimed.
	leastTimed, mostTimed = 64, 16 << 20
	// Below overlapFrom bytes, transfers hardly overlap.
	overlapFrom = 1 << 10
	// A timing is taken from fewestTimes tries, or of more as time allows.
	fewestTimes, mostTimes = 3, 15
)

// Measure times transfers to and from the node of each device that has one, and between
// nodes if they are peers. It takes about as long as budget, and returns nil if there is no node.
func Measure(devices []*device.Device, peers bool, budget time.Duration) (*model.Cluster, error) {
	var nodes []*device.Device // one of each
	for _, d := range devices {
		if node := d.Info.Node(); node != "" && !slices.ContainsFunc(nodes, func(o *device.Device) bool { return o.Info.Node() == node }) {
			nodes = append(nodes, d)
		}
	}
	if len(nodes) == 0 {
		return nil, nil
	}
	// Each direction of a link takes about ten times its longest timing.
	timer := linkTimer{longest: budget.Seconds() / float64(20*(len(nodes)+1))}
	cluster := &model.Cluster{}
	var up, down []cost.Sample // for each node, its longest lone transfer
	for _, d := range nodes {
		link := model.NodeLink{Node: d.Info.Node()}
		var longest cost.Sample
		link.Up, longest = timer.link(d, opencl.ToDevice)
		up = append(up, longest)
		link.Down, longest = timer.link(d, opencl.ToHost)
		down = append(down, longest)
		cluster.Links = append(cluster.Links, link)
	}
	if len(nodes) > 1 {
		cluster.Up = timer.trunk(nodes, opencl.ToDevice, up)
		cluster.Down = timer.trunk(nodes, opencl.ToHost, down)
	}
	if len(nodes) > 1 && peers {
		cluster.Exchange = timer.exchange(nodes)
	}
	if timer.err != nil {
		return nil, timer.err
	}
	return cluster, nil
}

// A linkTimer times transfers. After an error it does nothing more.
type linkTimer struct {
	// longest is the seconds beyond which no larger size is tried.
	longest float64
	err     error
}

// A trialCopy is a transfer to time.
type trialCopy struct {
	device *device.Device
	bytes  int64
}

// link returns the timings of one direction, and the last of a lone transfer.
func (t *linkTimer) link(d *device.Device, dir opencl.Direction) (timings []cost.Sample, lone cost.Sample) {
	var least float64 // the seconds of the smallest transfer
	for bytes := int64(leastTimed); bytes <= min(mostTimed, d.Info.MaxAllocation) && t.err == nil; bytes *= 4 {
		lone = cost.Sample{Bytes: float64(bytes), Tau: 1, Seconds: t.time(dir, []trialCopy{{d, bytes}})}
		timings = append(timings, lone)
		least = cmp.Or(least, lone.Seconds)
		for tau := 2; tau <= 4 && bytes >= overlapFrom && float64(tau)*(lone.Seconds-least) < t.longest; tau *= 2 {
			seconds := t.time(dir, slices.Repeat([]trialCopy{{d, bytes}}, tau))
			timings = append(timings, cost.Sample{Bytes: lone.Bytes, Tau: tau, Seconds: seconds})
		}
		// The rate must show through the overhead, however short the budget.
		if lone.Seconds > max(t.longest/2, 10*least) {
			break
		}
	}
	return timings, lone
}

// trunk returns the bytes a second of all nodes together. Each gets what it would
// take the same time for, so that only what they share can hold them back.
func (t *linkTimer) trunk(nodes []*device.Device, dir opencl.Direction, lone []cost.Sample) float64 {
	if t.err != nil { // some nodes have no timing
		return 0
	}
	copies := make([]trialCopy, len(nodes))
	total, seconds := 0.0, t.longest
	for _, timing := range lone {
		seconds = min(seconds, timing.Seconds*mostTimed/timing.Bytes)
	}
	for i, d := range nodes {
		copies[i] = trialCopy{d, 1 + int64(lone[i].Bytes*seconds/lone[i].Seconds)}
		total += float64(copies[i].bytes)
	}
	full := t.time(dir, copies)
	for i := range copies {
		copies[i].bytes = leastTimed
	}
	return total / max(full-t.time(dir, copies), 0.9*full)
}

// A copyEnd is memory on a node, and a queue there.
type copyEnd struct {
	device *device.Device
	queue  *device.Queue
	memory device.Memory
}

// end returns a copyEnd that must be released, even after an error.
func (t *linkTimer) end(d *device.Device, bytes int64) *copyEnd {
	e := &copyEnd{device: d}
	if t.err == nil {
		e.queue, t.err = d.Queue()
	}
	if t.err == nil {
		e.memory, t.err = d.ExactBuffer(bytes)
	}
	if t.err == nil { // filling it makes the node allocate it
		t.err = errors.Join(e.queue.Chain.Fill(e.memory.Mem, bytes, 1), e.queue.Finish())
	}
	return e
}

func (e *copyEnd) release() {
	if e.memory.Mem != 0 {
		e.device.Recycle(e.memory)
	}
	if e.queue != nil {
		e.queue.Release()
	}
}

// time returns the typical seconds until all the copies, started together, have ended.
func (t *linkTimer) time(dir opencl.Direction, copies []trialCopy) float64 {
	var runs []func() error
	for _, c := range copies {
		end, host := t.end(c.device, c.bytes), make([]byte, c.bytes)
		defer end.release()
		runs = append(runs, func() error {
			return cmp.Or(end.queue.Chain.Copy(dir, end.memory.Mem, 0, host), end.queue.Finish())
		})
	}
	return t.together(runs, t.longest/2)
}

// exchange returns the seconds for each packed halo that a node sends, while all send their
// neighbours in a ring one whose bytes are too few to count. The commands are those of a managed halo.
func (t *linkTimer) exchange(nodes []*device.Device) float64 {
	each := min(len(nodes)-1, 2)
	var runs []func() error
	for i, from := range nodes {
		for _, step := range []int{1, len(nodes) - 1}[:each] {
			source, target := t.end(from, leastTimed), t.end(nodes[(i+step)%len(nodes)], leastTimed)
			packed := t.end(from, leastTimed)
			defer func() { source.release(); target.release(); packed.release() }()
			rows := opencl.Rows{Width: leastTimed, Count: 1, Pitch: leastTimed}
			move := func(on, from, to *copyEnd) error {
				return cmp.Or(on.device.Backend.CopyBuffer(on.queue.Chain, &from.memory, rows, &to.memory, rows), on.queue.Finish())
			}
			runs = append(runs, func() error { return cmp.Or(move(source, source, packed), move(target, packed, target)) })
		}
	}
	return t.together(runs, 2*t.longest) / float64(each)
}

// together returns the typical seconds until all the runs, started together, have ended.
func (t *linkTimer) together(runs []func() error, budget float64) float64 {
	var times []float64
	for spent := 0.0; t.err == nil && (len(times) < fewestTimes || len(times) < mostTimes && spent < budget); {
		var group sync.WaitGroup
		failures, start := make([]error, len(runs)), time.Now()
		for i, run := range runs {
			group.Go(func() { failures[i] = run() })
		}
		group.Wait()
		seconds := time.Since(start).Round(time.Microsecond).Seconds()
		times = append(times, seconds)
		spent += seconds
		t.err = cmp.Or(failures...)
	}
	if t.err != nil {
		return 1
	}
	slices.Sort(times)
	return times[(len(times)-1)/3] // other work only ever adds time
}
