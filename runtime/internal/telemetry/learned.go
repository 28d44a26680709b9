package telemetry

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/internal/sweepfile"
)

// LearnedRows collects the times of a program's own launches as rows of a sweep.
type LearnedRows struct{ text bytes.Buffer }

// CheckLearnedFile refuses a path to which rows could not be added, or should not.
func CheckLearnedFile(path string) error {
	if err := sweepfile.Check(path); err != nil {
		return fmt.Errorf("the file for learned times: %w", err)
	}
	return nil
}

// Add completes rows that lack their program and their host, and keeps them.
func (l *LearnedRows) Add(program *artifact.Program, rows []sweepfile.Row) error {
	if len(rows) == 0 {
		return nil
	}
	encoder := json.NewEncoder(&l.text)
	encoder.SetEscapeHTML(false)
	encoded := string(artifact.Encode(withoutC(program)))
	for _, row := range rows {
		row.Recorded = time.Now().UTC().Truncate(time.Second)
		row.Machine = sweepfile.Host(row.Machine.Devices)
		row.Program = program.Name + ":" + row.Kernel
		row.Family = row.Program
		row.Artifact = encoded
		if err := encoder.Encode(row); err != nil {
			return err
		}
	}
	return nil
}

// Append adds all the rows to a file that has passed CheckLearnedFile, or none.
func (l *LearnedRows) Append(path string) error {
	if err := sweepfile.Append(path, l.text.Bytes()); err != nil {
		return fmt.Errorf("saving what was learned: %w", err)
	}
	return nil
}

// withoutC returns a program without the bulk of its native code, which training does not need.
func withoutC(p *artifact.Program) *artifact.Program {
	lean := *p
	lean.Headers = nil
	lean.Kernels = nil
	for _, whole := range p.Kernels {
		k := *whole
		if k.Native != nil {
			facts := *k.Native
			facts.Source = ""
			facts.Headers = nil
			facts.Objects = nil
			k.Native = &facts
		}
		lean.Kernels = append(lean.Kernels, &k)
	}
	return &lean
}
