package install

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/hpart/hpart/internal/nodelist"
	"github.com/hpart/hpart/internal/tunnel"
)

// timeout is how long a node may take to accept a connection.
const timeout = 10 * time.Second

// Node copies this program to a node, has it install the engine there, and checks that a daemon starts.
func Node(ctx context.Context, node nodelist.Address, progress io.Writer) error {
	path, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = program.Close() }() // it was only read
	info, err := program.Stat()
	if err != nil {
		return err
	}
	err = tunnel.Install(ctx, node, program, info.Size(), timeout, progress)
	if err != nil {
		return err
	}
	trial, err := tunnel.Open(node, timeout, func() {})
	if err != nil {
		return err
	}
	trial.Close()
	return nil
}
