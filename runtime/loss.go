package hpart

import "slices"

// A loss is ordinary memory that a failed job should have written. Whatever touches it
// fails with the same cause, so that nothing is computed from it unnoticed.
//
// The program can change such memory unseen. So a loss ends not only when it is
// overwritten, but also once the failure has reached the wait that it was meant for.
type loss struct {
	memory []byte
	err    error
	job    *Job
	// until, if not 0, is the number of the first job that came after that wait.
	until int64
}

// losses has no two entries that cover the same memory and have not ended.
type losses []loss

// in returns the cause of a loss in some memory, as the job of a number sees it.
func (all losses) in(memory []byte, number int64) error {
	for _, l := range all {
		if (l.until == 0 || number < l.until) && overlap(l.memory, memory) {
			return lost(l.err)
		}
	}
	return nil
}

// without returns the losses outside some memory.
func (all losses) without(memory []byte) (rest losses) {
	for _, l := range all {
		if !overlap(l.memory, memory) {
			rest = append(rest, l)
			continue
		}
		start := int(address(memory) - address(l.memory))
		for _, part := range [...][]byte{l.memory[:max(start, 0)], l.memory[min(start+len(memory), len(l.memory)):]} {
			if len(part) > 0 {
				rest = append(rest, loss{part, l.err, l.job, l.until})
			}
		}
	}
	return rest
}

// record notes how a job has ended.
func (l *jobList) record(job *Job, err error) {
	for _, t := range job.touched {
		if t.overwritten && err == nil || t.written && err != nil && !job.attended {
			if l.lost = l.lost.without(t.memory); err != nil {
				l.lost = append(l.lost, loss{memory: t.memory, err: err, job: job})
			}
		}
	}
	l.dropEnded()
}

// forgive ends the losses of a job, or with nil all of them, for the jobs to come.
func (l *jobList) forgive(job *Job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range l.lost {
		if own := &l.lost[i]; own.until == 0 && (job == nil || own.job == job) {
			own.until = l.added + 1
		}
	}
	l.dropEnded()
}

func (l *jobList) dropEnded() {
	l.lost = slices.DeleteFunc(l.lost, func(own loss) bool {
		return own.until != 0 && (len(l.jobs) == 0 || l.jobs[0].number >= own.until)
	})
}
