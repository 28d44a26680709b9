// Package sweep measures kernels at every split between devices, and reads the rows back.
// Package sweepfile defines a row.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/hpart/hpart/internal/obstacle"
	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/synthetic"
	"github.com/hpart/hpart/internal/training/workload"
)

const (
	// programsShare is the part of a budget at which the programs aim if generated
	// kernels follow. They take more if their least repeats need it.
	programsShare = 0.55
	// These are the allowances for one size, on all kinds of memory.
	longestAllowance   = 8 * time.Second
	syntheticAllowance = 8 * time.Millisecond
	// syntheticLongest keeps one generated kernel from taking the time of dozens.
	syntheticLongest = 30 * time.Millisecond
	// largestWeight is roughly how much longer a program's largest size takes to survey than its smallest.
	largestWeight = 40
)

// Run measures programs and appends their rows to a file. It takes every program's
// smallest size first, and its largest last, so that a sweep that is cut off
// still covers them all. It stops without an error at the end of its budget or
// when ctx is done. A failing program is not an error either: see the Summary.
func Run(ctx context.Context, options Options) (Summary, error) {
	options.Longest = cmp.Or(options.Longest, 2*time.Second)
	options.Timeout = cmp.Or(options.Timeout, max(20*time.Second, 10*options.Longest))
	s := &sweep{Options: options, start: time.Now()}
	s.worker.options = &s.Options
	defer s.worker.Stop()
	if s.Budget > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.Budget)
		defer cancel()
	}

	programs, err := selectWorkloads(s.Programs)
	if err != nil {
		return s.summary, err
	}
	if err := s.worker.ensure(ctx); ctx.Err() != nil {
		return s.summary, errors.New("the sweep ended before the devices were open")
	} else if err != nil {
		return s.summary, err
	}
	s.summary.Machine = *s.worker.machine
	s.summary.Machine.Build = s.Build

	file, earlier, err := openWriter(s.Output)
	if err != nil {
		return s.summary, err
	}
	s.writer = file
	s.earlier = map[string]*sweepfile.Row{}
	s.written = map[string]bool{}
	for i := range earlier {
		s.remember(&earlier[i])
	}
	err = s.salvage()
	if err == nil {
		err = s.run(ctx, programs)
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		s.worker.Stop()
		err = s.salvage()
	}
	return s.summary, errors.Join(err, file.Close())
}

type sweep struct {
	Options
	start   time.Time
	worker  process
	writer  *writer
	summary Summary
	// earlier has the whole launches that the file has from machines like this one,
	// and written the runKey of every row.
	earlier map[string]*sweepfile.Row
	written map[string]bool
	// weightDone and weightLeft measure tasks by their expected time.
	weightDone, weightLeft float64
	measuring              time.Duration
}

// A task is one size of one program, on the kinds of memory still to be measured.
type task struct {
	*series
	size     int64
	rank     int
	memories []sweepfile.Memory
}

// A series is the tasks of one program.
type series struct {
	stub    sweepfile.Row
	sizes   []int64
	history history
	// failed and tooLong end the series: larger sizes would fare no better.
	failed, tooLong bool
	noticed         bool
}

// place returns where the task's size stands among its program's, from 0 to 1.
func (t task) place() float64 { return float64(t.rank) / float64(max(len(t.sizes)-1, 1)) }

func (t task) weight() float64 {
	if t.stub.Synthetic {
		return 1
	}
	return math.Pow(largestWeight, t.place())
}

func (s *sweep) run(ctx context.Context, programs []*workload.Workload) error {
	tasks := s.plan(programs, everyMemory)
	var generated []task
	for i := range s.Synthetic {
		w, err := synthetic.Generate(s.Seed, i)
		if err != nil {
			return err
		}
		generated = append(generated, s.plan([]*workload.Workload{w}, generatedKernel(i))...)
	}
	for _, t := range tasks {
		s.summary.Unreached += len(t.memories)
	}
	if err := s.buildAndMeasure(ctx, tasks); err != nil {
		return err
	}

	// Generated kernels go in batches, so that little is built and never measured.
	batch := 4 * builders()
	for len(generated) > 0 {
		end := 0
		for kernels := 0; kernels < batch && end < len(generated); kernels++ {
			for first := generated[end].series; end < len(generated) && generated[end].series == first; {
				end++
			}
		}
		began := time.Now()
		if err := s.buildAndMeasure(ctx, generated[:end]); err != nil {
			return err
		}
		generated = generated[end:]
		if s.Budget > 0 {
			batch = max(min(8*batch, int(float64(batch)*s.left().Seconds()/time.Since(began).Seconds())), 2)
		} else {
			batch *= 2
		}
	}
	return nil
}

func (s *sweep) left() time.Duration { return s.Budget - time.Since(s.start) }

// remember notes a row that the file has.
func (s *sweep) remember(r *sweepfile.Row) {
	s.written[runKey(r)] = true
	if r.Error == "" && (!r.Partial || r.Memory == sweepfile.Managed) && r.Machine.ID() == s.summary.Machine.ID() {
		s.earlier[launchKey(r, r.Size, r.Memory)] = r
	}
}

func launchKey(r *sweepfile.Row, size int64, memory sweepfile.Memory) string {
	return fmt.Sprint(size, memory, codeKey(r), r.Workload)
}

// A coverage says on which kinds of memory a program's sizes are measured.
type coverage struct {
	generated bool
	memories  func(rank int) []sweepfile.Memory
}

var everyMemory = coverage{memories: func(int) []sweepfile.Memory {
	return []sweepfile.Memory{sweepfile.Ordinary, sweepfile.Pinned, sweepfile.Managed}
}}

// generatedKernel takes the kinds of host memory in turn, since another kernel teaches more
// than the same launch again.
func generatedKernel(index int) coverage {
	return coverage{generated: true, memories: func(rank int) []sweepfile.Memory {
		if (index+rank)%2 == 0 {
			return []sweepfile.Memory{sweepfile.Ordinary, sweepfile.Managed}
		}
		return []sweepfile.Memory{sweepfile.Pinned, sweepfile.Managed}
	}}
}

// plan lists what is still to be measured, breadth first.
func (s *sweep) plan(programs []*workload.Workload, covered coverage) []task {
	var tasks []task
	for _, w := range programs {
		program := &series{sizes: w.Sizes, stub: sweepfile.Row{
			Machine: s.summary.Machine, Program: w.Name, Family: w.Family, Bound: w.Bound,
			Synthetic: covered.generated, Workload: w.Text,
			Kernel: w.Code.Kernel, Options: w.Code.Options, Source: w.Code.Source, Headers: w.Code.Headers,
		}}
		if s.Sizes > 0 {
			program.sizes = w.Sizes[:min(s.Sizes, len(w.Sizes))]
		}
		for rank, size := range program.sizes {
			t := task{series: program, size: size, rank: rank}
			for _, memory := range covered.memories(rank) {
				if s.earlier[launchKey(&program.stub, size, memory)] == nil {
					t.memories = append(t.memories, memory)
				} else {
					s.summary.Earlier++
				}
			}
			if len(t.memories) > 0 {
				tasks = append(tasks, t)
				s.weightLeft += t.weight()
			}
		}
	}
	slices.SortStableFunc(tasks, func(a, b task) int { return cmp.Compare(a.place(), b.place()) })
	return tasks
}

func (s *sweep) buildAndMeasure(ctx context.Context, tasks []task) error {
	s.build(ctx, tasks)
	var weight float64
	for _, t := range tasks {
		weight += t.weight()
	}
	for _, t := range tasks {
		if err := ctx.Err(); err != nil {
			return err
		}
		s.report(fmt.Sprintf("%s at %d", t.stub.Program, t.size))
		began := time.Now()
		if err := s.measure(ctx, t, s.allowance(t, weight)); err != nil {
			return err
		}
		s.measuring += time.Since(began)
		weight -= t.weight()
		s.weightDone = s.weightDone + t.weight()
		s.weightLeft = s.weightLeft - t.weight()
	}
	return nil
}

// allowance gives t its share of the budget, among tasks of the given total weight.
func (s *sweep) allowance(t task, weight float64) time.Duration {
	if t.stub.Synthetic {
		return syntheticAllowance
	}
	if s.Budget <= 0 {
		return longestAllowance
	}
	left := s.left()
	if s.Synthetic > 0 {
		left -= time.Duration((1 - programsShare) * float64(s.Budget))
	}
	// Small sizes cost little of a budget, and are the noisiest.
	least := min(s.Budget/8000, 150*time.Millisecond)
	return min(max(time.Duration(float64(left)*t.weight()/weight), least), longestAllowance)
}

// measure writes the rows of one task. Its error ends the sweep.
func (s *sweep) measure(ctx context.Context, t task, allowance time.Duration) error {
	memories := t.memories
	settle := func(count *int, launches int) {
		*count += launches
		if !t.stub.Synthetic {
			s.summary.Unreached -= launches
		}
	}
	stub := t.stub
	stub.Size = t.size
	var writeErr error
	write := func(row sweepfile.Row) {
		memories = memories[1:]
		if writeErr == nil && hasFailure(&row) {
			writeErr = checkRoom()
		}
		if writeErr == nil {
			writeErr = s.writer.Write(row)
		}
		if writeErr != nil {
			return
		}
		s.written[runKey(&row)] = true
		s.notice(t.series, &row)
		if row.Error != "" {
			settle(&s.summary.Failed, 1)
			return
		}
		settle(&s.summary.Measured, 1)
		if row.Synthetic {
			s.summary.Synthetic++
		}
	}

	failure := errors.New("a smaller size failed")
	if !t.failed && !t.tooLong {
		if err := s.worker.ensure(ctx); err != nil {
			return err
		}
		r := request{Action: measure, Row: stub, Journal: journalPath(s.Output), Memories: memories, History: s.historyFor(t), Allowance: allowance, Longest: s.Longest}
		if stub.Synthetic {
			r.Longest = min(r.Longest, syntheticLongest)
		}
		r.Unload = t.rank == len(t.sizes)-1
		var last reply
		last, failure = s.worker.exchange(ctx, r, s.Timeout, write)
		if err := cmp.Or(stopped(writeErr), ctx.Err()); err != nil {
			return err
		}
		if last.Disk {
			return stopped(failure)
		}
		if err := s.dropJournal(); err != nil {
			return err
		}
		t.failed, t.tooLong = failure != nil, last.TooLong
		if last.History != nil {
			t.history = *last.History
		}
	}
	if t.tooLong {
		if !stub.Synthetic {
			settle(&s.summary.TooLong, len(memories))
		}
		return nil
	}
	for len(memories) > 0 {
		stub.Memory = memories[0]
		stub.Recorded = time.Now().UTC().Truncate(time.Second)
		stub.Error = fmt.Sprint(failure)
		write(stub)
	}
	return stopped(writeErr)
}

// checkRoom is for when a launch has failed. It returns an error if a disk that builds need
// is full, since the launch is then not to blame.
func checkRoom() error {
	if err := obstacle.Folder(os.TempDir()); obstacle.IsFull(err) {
		return fmt.Errorf("cannot write in %s: %w", os.TempDir(), err)
	}
	return obstacle.FullCache()
}

// stopped words the error of a disk. It returns nil for nil.
func stopped(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w; the sweep has stopped, and the same command resumes it", err)
}

// hasFailure reports whether the launch, or a device in it, failed.
func hasFailure(r *sweepfile.Row) bool {
	return r.Error != "" || slices.ContainsFunc(r.Points, func(p sweepfile.Point) bool { return p.Skipped == sweepfile.Failed })
}

// historyFor returns what is known of the task's program at the size before, from
// this run or from the one that it resumes.
func (s *sweep) historyFor(t task) history {
	if t.rank == 0 || t.history.Size == t.sizes[t.rank-1] {
		return t.history
	}
	h := history{Size: t.sizes[t.rank-1], Whole: map[sweepfile.Memory][]float64{}}
	for _, memory := range []sweepfile.Memory{sweepfile.Ordinary, sweepfile.Pinned} {
		h.Whole[memory] = make([]float64, len(t.stub.Machine.Devices))
		row := s.earlier[launchKey(&t.stub, h.Size, memory)]
		if row == nil {
			continue
		}
		for _, p := range row.Points {
			if d := p.Only(); d >= 0 && p.Measured() {
				h.Whole[memory][d] = p.Median()
			} else if d >= 0 {
				h.Whole[memory][d] = p.Estimate
			}
		}
	}
	return h
}

// notice tells the user of the first thing wrong with each program.
func (s *sweep) notice(program *series, row *sweepfile.Row) {
	problem := row.Error
	if i := slices.IndexFunc(row.Points, func(p sweepfile.Point) bool { return p.Skipped == sweepfile.Failed }); problem == "" && i >= 0 {
		problem = "a device was left out: " + row.Points[i].Note
	} else if problem == "" && row.Unsplit != "" && row.Size == slices.Max(program.sizes) {
		problem = "does not split: " + row.Unsplit
	}
	if problem != "" && !program.noticed && s.Notice != nil {
		program.noticed = true
		s.Notice(fmt.Sprintf("%s at size %d: %s", row.Program, row.Size, problem))
	}
}

func (s *sweep) report(doing string) {
	if s.Progress == nil {
		return
	}
	var left time.Duration
	if s.weightDone > 0 {
		left = time.Duration(float64(s.measuring) * s.weightLeft / s.weightDone)
	}
	if s.Budget > 0 && (left == 0 || left > s.left()) {
		left = max(s.left(), 1)
	}
	p := Progress{Doing: doing, Left: left}
	if elapsed := time.Since(s.start); left > 0 {
		p.Done = float64(elapsed) / float64(elapsed+left)
	}
	s.Progress(p)
}
