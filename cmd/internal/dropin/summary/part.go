package summary

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// A Part is the path of the file in which one process keeps its summary.
type Part string

const partSuffix = ".part"

type storedPart struct {
	Summary
	// Final says that the process has called exit.
	Final bool `json:"final"`
}

// Begin makes an empty part in a folder.
func Begin(folder string) (Part, error) {
	file, err := os.CreateTemp(folder, "*"+partSuffix)
	if err != nil {
		return "", err
	}
	return Part(file.Name()), file.Close()
}

// Write replaces the part, whole or not at all. The disk is not waited for, since only this
// run reads it.
func (p Part) Write(s *Summary, final bool) error {
	text, err := json.Marshal(storedPart{*s, final})
	if err != nil {
		return err
	}
	staged := string(p) + ".new"
	if err := os.WriteFile(staged, text, 0o600); err != nil {
		return err
	}
	return os.Rename(staged, string(p))
}

// Processes counts those that have used the drop-in.
type Processes struct {
	All int
	// Unfinished have not called exit, so their last launches may be missing.
	Unfinished int
}

// Collect adds up the parts in a folder.
func Collect(folder string) (*Summary, Processes, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, Processes{}, fmt.Errorf("the summary is lost: %w", err)
	}
	total, processes := &Summary{Kernels: []*Kernel{}}, Processes{}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != partSuffix {
			continue
		}
		var part storedPart
		text, _ := os.ReadFile(filepath.Join(folder, entry.Name()))
		_ = json.Unmarshal(text, &part) // one that is still empty is unfinished
		total.Add(&part.Summary)
		processes.All++
		if !part.Final {
			processes.Unfinished++
		}
	}
	return total, processes, nil
}
