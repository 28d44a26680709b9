package sweep

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/model"
)

// A row is written once its launch is done. Until then the worker appends each time,
// as it is taken, to a journal beside the sweep, so that a kill loses only the call
// in flight. The next run turns the journal into a row of its own, and never adds
// to it: times from two runs do not compare. If the kill came before the launch had
// its least repeats, that row is Partial and the launch is measured again.

func journalPath(output string) string { return output + ".journal" }

// A journalError is a failure to write the journal.
type journalError struct{ error }

// inJournal marks the errors that come from the journal's file.
func inJournal(err error) error {
	if !errors.As(err, new(*fs.PathError)) {
		return err
	}
	return journalError{err}
}

// An entry is one line of a journal. It starts a launch, or updates the last one.
type entry struct {
	Start *sweepfile.Row `json:"start,omitempty"`
	// Point replaces the launch's point with the same split and tactic.
	Point *sweepfile.Point `json:"point,omitempty"`
	// Enough says that the launch has all that a whole row needs.
	Enough bool `json:"enough,omitempty"`
	// Unsplit and Error are as in a Row.
	Unsplit string `json:"unsplit,omitempty"`
	Error   string `json:"error,omitempty"`
}

// readJournal returns the launches in a journal that have a time. A line that a
// kill has cut short ends it.
func readJournal(path string) ([]sweepfile.Row, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var rows []sweepfile.Row
	for line := range bytes.Lines(data) {
		var e entry
		if json.Unmarshal(line, &e) != nil || e.Start == nil && len(rows) == 0 {
			break
		}
		if e.Start != nil {
			e.Start.Partial = true
			rows = append(rows, *e.Start)
			continue
		}
		r := &rows[len(rows)-1]
		r.Partial = r.Partial && !e.Enough
		r.Unsplit = e.Unsplit
		r.Error = e.Error
		if e.Point != nil && e.Point.Tactic != model.NoTactic {
			r.Varied = withPoint(r.Varied, e.Point)
		} else if e.Point != nil {
			r.Points = withPoint(r.Points, e.Point)
			slices.SortFunc(r.Points, func(a, b sweepfile.Point) int { return slices.Compare(b.Split, a.Split) })
		}
	}
	return slices.DeleteFunc(rows, func(r sweepfile.Row) bool {
		r.Version = sweepfile.Version
		return r.Best() == nil || r.Check() != nil
	}), nil
}

// withPoint replaces the point that has p's split and tactic, or else appends p.
func withPoint(points []sweepfile.Point, p *sweepfile.Point) []sweepfile.Point {
	i := indexOf(points, p.Split, p.Tactic)
	if i < 0 {
		return append(points, *p)
	}
	points[i] = *p
	return points
}

func indexOf(points []sweepfile.Point, split []int, tactic model.Tactic) int {
	return slices.IndexFunc(points, func(p sweepfile.Point) bool { return p.Tactic == tactic && slices.Equal(p.Split, split) })
}

// salvage moves into the sweep what the journal has and the sweep has not.
func (s *sweep) salvage() error {
	rows, err := readJournal(journalPath(s.Output))
	if err != nil {
		return err
	}
	for i := range rows {
		if r := &rows[i]; !s.written[runKey(r)] {
			settleUnsplit(r)
			if err := s.writer.Write(*r); err != nil {
				return err
			}
			s.remember(r)
			s.summary.Salvaged++
		}
	}
	return s.dropJournal()
}

func (s *sweep) dropJournal() error {
	if err := os.Remove(journalPath(s.Output)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// runKey is equal for two accounts of one measurement of a launch.
func runKey(r *sweepfile.Row) string {
	return fmt.Sprint(r.Recorded.Unix(), r.Machine.ID(), launchKey(r, r.Size, r.Memory))
}
