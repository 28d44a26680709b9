package telemetry

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/hpart/hpart/internal/env"
)

// A Log gets a line for each launch, and warnings. A nil Log drops them.
type Log struct {
	mu   sync.Mutex
	out  io.Writer
	file *os.File
}

// OpenLog returns a log to out, or if that is nil the one that HPART_LOG asks for, if any.
func OpenLog(out io.Writer) (*Log, error) {
	path := os.Getenv("HPART_LOG")
	switch word := strings.ToLower(strings.TrimSpace(path)); {
	case out != nil:
		return &Log{out: out}, nil
	case word == "" || env.IsOff(path):
		return nil, nil
	case word == "stderr" || env.IsOn(path):
		return &Log{out: os.Stderr}, nil
	case word == "stdout":
		return &Log{out: os.Stdout}, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, fmt.Errorf("HPART_LOG: %w", err)
	}
	return &Log{out: file, file: file}, nil
}

// Printf adds a line.
func (l *Log) Printf(format string, args ...any) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = fmt.Fprintf(l.out, "hpart: "+format+"\n", args...) // a full disk must not fail a launch
}

// Close closes the file that the log has opened, if any.
func (l *Log) Close() error {
	if l == nil || l.file == nil {
		return nil
	}
	return l.file.Close()
}
