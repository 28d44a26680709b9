package sweep

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/model"
	hpart "github.com/hpart/hpart/runtime"
)

const (
	// A device alone is hopeless if it should take hopelessFactor times as long as the best
	// split, and a mix if mixFactor times. Neither is if it takes under cheap seconds.
	hopelessFactor = 4
	mixFactor      = 2.5
	cheap          = 0.5e-3
	// A split within contenderFactor of the best gets leastRepeats whatever the
	// allowance, so that an oracle can be picked on one half and timed on the other.
	contenderFactor = 1.3
	leastRepeats    = 4
	usualRepeats    = 8
	// Short launches are noisy, and get up to mostRepeats within shortAllowance seconds.
	mostRepeats    = 12
	shortAllowance = 0.03
	// Splits that are still too close to call get up to finalRepeats. The noise in a
	// median of n times is taken to be closeness/sqrt(n).
	finalRepeats = 32
	closeness    = 0.9
	// A call shorter than this many seconds is timed straight after another at the
	// same split, since it would otherwise mostly measure how cold its device was.
	short = 3e-3
	// A call of under instant seconds is mostly fixed cost.
	instant = 0.25e-3
	// A disturbance can add stall seconds to any call.
	stall = 30e-3
)

// A subject is a launch, ready to run at any split.
type subject interface {
	// run calls the kernel. The report is valid until the next call.
	run(split []int, tactic model.Tactic) (time.Duration, *hpart.Report, error)
	// reset restores the buffers that the kernel writes.
	reset()
	// check compares those buffers with the reference result. The first call sets it.
	check() error
}

// grid lists the splits among devices: in steps of 10%, or coarser among so many
// that there would be hundreds.
func grid(devices int) [][]int {
	step := 10
	if devices > 5 {
		step = 50
	} else if devices > 3 {
		step = 25
	}
	var all [][]int
	var extend func(split []int, left int)
	extend = func(split []int, left int) {
		if len(split) == devices-1 {
			all = append(all, append(slices.Clone(split), left))
			return
		}
		for percent := left; percent >= 0; percent -= step {
			extend(append(split, percent), left-percent)
		}
	}
	extend(nil, 100)
	return all
}

// A survey measures one launch at every split that is not hopeless.
//
// It keeps an estimate of each device's time for the whole launch, and expects a
// split to take as long as its slowest share. Single devices go first, the fastest
// first, then mixes in order of expected time; each measurement corrects the
// estimates. With a GPU at 1 ms and a CPU at 300 ms, 10% on the CPU is expected
// to take 30 ms, and is never run.
type survey struct {
	subject subject
	row     *sweepfile.Row
	// whole is each device's estimated time alone, or 0 if unknown.
	whole []float64
	// allowance is the seconds that the survey should take.
	allowance float64
	now       func() time.Time
	// journal, if not nil, gets each change to the row as it is made.
	journal *json.Encoder

	// probed lists the devices that have had a probe.
	probed []int
	// checkedEnough says that a mix has been checked, and that this took long.
	checkedEnough bool
}

func (s *survey) note(e entry) error {
	if s.journal == nil {
		return nil
	}
	e.Unsplit, e.Error = s.row.Unsplit, s.row.Error
	return inJournal(s.journal.Encode(&e))
}

// patience is how long a device may take alone, however hopeless, to learn its speed.
func (s *survey) patience() float64 { return min(max(s.allowance/16, 0.02), 0.5) }

// measure fills in the row's points. A wrong result sets the row's Error.
func (s *survey) measure() error {
	start := s.now()
	if err := s.note(entry{Start: s.row}); err != nil {
		return err
	}
	for _, split := range grid(len(s.row.Machine.Devices)) {
		s.row.Points = append(s.row.Points, sweepfile.Point{Split: split})
	}
	if err := s.decide(); err != nil {
		return err
	}
	if s.row.Best() == nil {
		s.row.Error = "no device ran the kernel: " + s.row.Points[0].Note
		return nil
	}
	if err := s.vary(); err != nil {
		return err
	}
	err := s.repeat(start)
	settleUnsplit(s.row)
	return err
}

// decide gives every point a first time, or a reason to have none.
func (s *survey) decide() error {
	for p := s.next(); p != nil; p = s.next() {
		if err := s.probe(p); err != nil {
			return err
		}
		if expected := s.expected(p); s.isHopeless(p, expected) {
			p.Skipped = sweepfile.Hopeless
			p.Estimate = significant(min(expected, sweepfile.MostSeconds))
		} else if err := s.try(p); err != nil {
			return err
		}
		if p.Skipped != "" {
			if err := s.note(entry{Point: p}); err != nil {
				return err
			}
		}
	}
	return nil
}

// revise estimates each device's time from its fastest run of its largest share,
// and reopens the points that seemed hopeless.
func (s *survey) revise() {
	largest := make([]float64, len(s.whole))
	for i := range s.row.Points {
		p := &s.row.Points[i]
		if p.Skipped == sweepfile.Hopeless {
			p.Skipped, p.Estimate = "", 0
		}
		for d, use := range p.Devices {
			if use.Share > largest[d] {
				largest[d] = use.Share
				s.whole[d] = slices.Min(use.Seconds) / use.Share
			}
		}
	}
}

// settleUnsplit drops a row's reason for not splitting if some mix did run.
func settleUnsplit(r *sweepfile.Row) {
	if slices.ContainsFunc(r.Points, func(p sweepfile.Point) bool { return p.Measured() && p.Only() < 0 }) {
		r.Unsplit = ""
	}
}

func (s *survey) expected(p *sweepfile.Point) float64 {
	var slowest float64
	for d, percent := range p.Split {
		slowest = max(slowest, s.whole[d]*float64(percent)/100)
	}
	return slowest
}

// next returns the point to decide next, or nil.
func (s *survey) next() *sweepfile.Point {
	// Knowing nothing, start with a GPU: it can be far faster, but not far slower.
	rank := func(p *sweepfile.Point) []float64 {
		switch d := p.Only(); {
		case d < 0:
			return []float64{2, s.expected(p)}
		case s.whole[d] == 0 && s.row.Machine.Devices[d].Type == "cpu":
			return []float64{1, 0}
		}
		return []float64{0, s.expected(p)}
	}
	var next *sweepfile.Point
	for i := range s.row.Points {
		p := &s.row.Points[i]
		if !p.Measured() && p.Skipped == "" && (next == nil || slices.Compare(rank(p), rank(next)) < 0) {
			next = p
		}
	}
	return next
}

func (s *survey) isHopeless(p *sweepfile.Point, expected float64) bool {
	best := s.row.Best()
	if best == nil {
		return false
	}
	if p.Only() >= 0 {
		return expected > max(hopelessFactor*best.Median(), s.patience())
	}
	return expected > max(mixFactor*best.Median(), cheap)
}

// needsProbe reports whether a device should get 1% of the work before p gives it all. One of
// unknown speed does, unless the launch is so short elsewhere that it cannot be long anywhere.
// So does one that only just seems hopeless, since a smaller launch may have left it half idle.
func (s *survey) needsProbe(p *sweepfile.Point) bool {
	d, best := p.Only(), s.row.Best()
	switch {
	case d < 0 || best == nil || slices.Contains(s.probed, d):
		return false
	case s.whole[d] == 0:
		return best.Median() >= instant
	}
	return s.isHopeless(p, s.whole[d]) && s.whole[d]/100 < best.Median()
}

func (s *survey) probe(p *sweepfile.Point) error {
	if !s.needsProbe(p) {
		return nil
	}
	d, best := p.Only(), s.row.Best()
	s.probed = append(s.probed, d)
	split := make([]int, len(p.Split))
	split[d] = 1
	split[slices.Index(best.Split, slices.Max(best.Split))] += 99
	for range 3 { // the first call builds, and another may be unlucky
		_, report, err := s.subject.run(split, model.NoTactic)
		if err != nil {
			return err
		}
		use := report.Devices[d]
		if use.Share == 0 {
			break
		}
		if whole := use.Time.Seconds() * 100 / use.Share; s.whole[d] == 0 || whole < s.whole[d] {
			s.whole[d] = whole
		}
	}
	return nil
}

// try warms a point up, checks its result and takes its first time.
func (s *survey) try(p *sweepfile.Point) error {
	s.subject.reset()
	cold, report, err := s.subject.run(p.Split, p.Tactic)
	if err != nil {
		return err
	}
	if s.refused(p, report) {
		return nil
	}
	s.check(p)
	if err := s.take(p, cold.Seconds() < short); err != nil {
		return err
	}
	s.revise()
	return nil
}

// check compares the result of a point's call with the reference. Of large results it
// checks each device's own and one mix's, since that takes as long as the call.
func (s *survey) check(p *sweepfile.Point) {
	isMix := p.Only() < 0
	if isMix && s.checkedEnough {
		return
	}
	start := s.now()
	if err := s.subject.check(); err != nil && s.row.Error == "" {
		s.row.Error = strings.TrimSpace("wrong result at the split "+splitText(p.Split)+" "+p.Tactic.String()) + ": " + err.Error()
	}
	if isMix && s.now().Sub(start).Seconds() > cheap {
		s.checkedEnough = true
	}
}

// refused marks p as skipped if the runtime did not run the split asked for.
func (s *survey) refused(p *sweepfile.Point, report *hpart.Report) bool {
	for d, use := range report.Devices {
		if use.Share > 0 || p.Split[d] == 0 {
			continue
		}
		switch {
		case use.LeftOut != "":
			p.Skipped, p.Note = sweepfile.Failed, use.LeftOut
		case len(report.Warnings) > 0:
			p.Skipped = sweepfile.Failed
			p.Note = report.Warnings[0]
		case p.Only() >= 0:
			p.Skipped = sweepfile.Failed
			p.Note = report.Reason
		default:
			p.Skipped = sweepfile.Unsplittable
			s.row.Unsplit = report.Reason
		}
	}
	return p.Skipped != ""
}

// take adds one time to p.
func (s *survey) take(p *sweepfile.Point, prime bool) error {
	if prime {
		if _, _, err := s.subject.run(p.Split, p.Tactic); err != nil {
			return err
		}
	}
	elapsed, report, err := s.subject.run(p.Split, p.Tactic)
	if err != nil {
		return err
	}
	p.Seconds = append(p.Seconds, significant(max(elapsed, 1).Seconds()))
	if p.Devices == nil {
		p.Devices = make([]sweepfile.Use, len(report.Devices))
	}
	for d, reported := range report.Devices {
		if use := &p.Devices[d]; reported.Share > 0 {
			use.Share = significant(reported.Share / 100)
			use.Seconds = append(use.Seconds, significant(reported.Time.Seconds()))
			use.BytesIn = reported.BytesIn
			use.BytesOut = reported.BytesOut
		}
	}
	return s.note(entry{Point: p})
}

// repeat times the measured points in rounds, each in a new order, so that a
// drift in the machine's speed falls on all alike.
func (s *survey) repeat(start time.Time) error {
	order := rand.New(rand.NewPCG(uint64(s.row.Size), 0))
	began := s.now()
	for done := 1; done < finalRepeats; done++ {
		now := s.now()
		round := s.round(done, s.allowance-now.Sub(start).Seconds(), shortAllowance-now.Sub(began).Seconds())
		if len(round) == 0 {
			break
		}
		order.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		// Kernels that work in place would otherwise drift into slow or special numbers.
		s.subject.reset()
		for _, p := range round {
			if err := s.take(p, p.Median() < short); err != nil {
				return err
			}
		}
		// One unlucky time must not rule out the splits beside it.
		s.revise()
		if err := s.decide(); err != nil {
			return err
		}
		if err := s.note(entry{Enough: done+1 >= leastRepeats}); err != nil {
			return err
		}
	}
	return nil
}

// round returns the points worth another time after done rounds, with so many
// seconds left of the allowance and of shortAllowance.
func (s *survey) round(done int, left, shortLeft float64) []*sweepfile.Point {
	best := s.row.Best().Median()
	var all, contenders, finalists []*sweepfile.Point
	var allCost, contendersCost, finalistsCost float64
	for _, p := range s.measured() {
		typical := p.Median()
		fastest := slices.Min(p.Seconds)
		cost := typical
		if typical < short {
			cost *= 2
		}
		if typical <= best*(1+closeness/math.Sqrt(float64(len(p.Seconds)))) {
			finalists = append(finalists, p)
			finalistsCost += cost
		}
		plausible := fastest <= max(2*hopelessFactor*best, stall)
		if plausible {
			all, allCost = append(all, p), allCost+cost
		}
		// One time alone may have been unlucky: it takes two to stop being a contender.
		// A long call is steady, though.
		unlucky := len(p.Seconds) == 1 && plausible && (best < short || fastest <= contenderFactor*contenderFactor*best)
		if unlucky || fastest <= contenderFactor*best {
			contenders = append(contenders, p)
			contendersCost += cost
		}
	}
	switch {
	case done < mostRepeats && allCost < min(left, shortLeft), slices.ContainsFunc(all, hasFewTimes) && allCost < left:
		return all
	case done < usualRepeats && contendersCost < left:
		return contenders
	case done >= usualRepeats && len(finalists) > 1 && finalistsCost < left:
		return finalists
	}
	return slices.DeleteFunc(contenders, func(p *sweepfile.Point) bool { return len(p.Seconds) >= s.leastTimes(p) })
}

// leastTimes returns how often a contender is timed whatever the allowance. No oracle is picked
// for a generated kernel, or among tactics.
func (s *survey) leastTimes(p *sweepfile.Point) int {
	if s.row.Synthetic || p.Tactic != model.NoTactic {
		return leastRepeats / 2
	}
	return leastRepeats
}

func hasFewTimes(p *sweepfile.Point) bool { return len(p.Seconds) < leastRepeats }

// measured returns the points that have times, the varied ones too.
func (s *survey) measured() []*sweepfile.Point {
	var all []*sweepfile.Point
	for _, points := range [][]sweepfile.Point{s.row.Points, s.row.Varied} {
		for i := range points {
			if points[i].Measured() {
				all = append(all, &points[i])
			}
		}
	}
	return all
}

// significant rounds to four digits, which halves the size of a sweep file.
func significant(x float64) float64 {
	if x == 0 {
		return 0
	}
	scale := math.Pow10(3 - int(math.Floor(math.Log10(x))))
	return math.Round(x*scale) / scale
}

func splitText(split []int) string {
	text := strconv.Itoa(split[0])
	for _, percent := range split[1:] {
		text += "/" + strconv.Itoa(percent)
	}
	return text
}
