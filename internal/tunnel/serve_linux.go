package tunnel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/hpart/hpart/internal/engine"
)

// In a namespace of its own, the daemon finds every port free.
const (
	daemonHost = "127.0.0.1"
	daemonPort = 10998
)

var errHungUp = errors.New("the host has hung up")

// Serve runs a daemon for the host on standard input and output, until either of them ends.
func Serve() error {
	err := raiseLoopback()
	if err != nil {
		return err
	}
	vendors, err := os.MkdirTemp("", "hpart-vendors-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(vendors) }() // nobody is left to tell

	// Uncaught, these would end the process before it has tidied up.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)

	daemon, err := daemonCommand(ctx, vendors)
	if err != nil {
		return err
	}
	output, stdout, err := os.Pipe()
	if err != nil {
		return err
	}
	var messages lastWords
	daemon.Stdout = stdout
	daemon.Stderr = &messages
	s := &server{output: output}
	go func() { end(s.serve(ctx)) }()

	err = runChild(daemon)
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errHungUp):
		return nil
	case cause != nil:
		return cause
	case err == nil:
		err = errors.New(daemon.ProcessState.String())
	}
	ending := strings.TrimSpace(fmt.Sprintf("its daemon has ended (%v) %s", err, &messages))
	return errors.New(ending + driversHint(vendors))
}

// driversHint names the drivers, if there are any beside the engine: some crash a daemon as it starts.
func driversHint(vendors string) string {
	names, _ := fs.Glob(os.DirFS(vendors), "*.icd") // the pattern is sound
	if len(names) < 2 {
		return ""
	}
	return fmt.Sprintf("; it served %s, and OCL_ICD_VENDORS on the node can name a folder with fewer", strings.Join(names, ", "))
}

// daemonCommand returns a pocld for the node's drivers, which it lists in the folder vendors.
func daemonCommand(ctx context.Context, vendors string) (*exec.Cmd, error) {
	dir, err := engine.Dir()
	if err != nil {
		return nil, err
	}
	library, err := engine.Library(dir)
	if err != nil {
		return nil, err
	}
	err = engine.WriteVendors(vendors, library)
	if err != nil {
		return nil, err
	}
	daemon := exec.CommandContext(ctx, engine.Daemon(dir), "-a", daemonHost, "-p", strconv.Itoa(daemonPort))
	// The daemon polls for a kernel's end, which takes a core.
	defaults := []string{fmt.Sprint("POCL_CPU_MAX_CU_COUNT=", max(runtime.NumCPU()-1, 1))}
	// A daemon that waits for its callers to come back never pauses to tidy up after one.
	settings := []string{"OCL_ICD_VENDORS=" + vendors, "POCLD_ALLOW_CLIENT_RECONNECT=1"}
	daemon.Env = slices.Concat(defaults, os.Environ(), settings) // the last value counts
	return daemon, nil
}

// A server answers the host's requests.
type server struct {
	// output is what the daemon prints.
	output io.Reader
	// received counts the bytes from the host since the last pulse.
	received atomic.Int64
}

// Read takes bytes from the host.
func (s *server) Read(buffer []byte) (int, error) {
	size, err := os.Stdin.Read(buffer)
	s.received.Add(int64(size))
	return size, err
}

func (s *server) serve(ctx context.Context) error {
	session, err := yamux.Server(duplex{s, os.Stdout}, sessionConfig())
	if err != nil {
		return err
	}
	// The session sends nothing before the host does, but it does notice a hang-up.
	for !daemonListens() {
		select {
		case <-ctx.Done():
			return nil
		case <-session.CloseChan():
			return errHungUp
		case <-time.After(5 * time.Millisecond):
		}
	}
	_, err = fmt.Print("\n" + greeting + version + "\n")
	if err != nil {
		return errHungUp
	}
	for {
		stream, err := session.Accept()
		if err != nil {
			return errHungUp
		}
		go s.answer(stream)
	}
}

func dialDaemon(socket int) (*net.TCPConn, error) {
	return net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.ParseIP(daemonHost), Port: daemonPort + socket})
}

// daemonListens tries the port that the daemon opens last.
func daemonListens() bool {
	conn, err := dialDaemon(sockets - 1)
	return err == nil && conn.Close() == nil
}

// answer serves one stream. Whatever goes wrong, the host learns of it by the stream's end.
func (s *server) answer(stream net.Conn) {
	defer func() { _ = stream.Close() }()
	var first [1]byte
	_, err := io.ReadFull(stream, first[:])
	if err != nil {
		return
	}
	switch r := request(first[0]); {
	case r < sockets:
		forward(stream, int(r))
	case r == pulseRequest:
		s.sendPulse(stream)
	case r == outputRequest:
		_, _ = io.Copy(stream, s.output)
	}
}

// forward joins a stream to a socket of the daemon's, until the daemon closes that.
func forward(stream net.Conn, socket int) {
	daemon, err := dialDaemon(socket)
	if err != nil {
		return
	}
	defer func() { _ = daemon.Close() }()
	go func() {
		_, _ = io.Copy(daemon, stream)
		_ = daemon.CloseWrite()
	}()
	_, _ = io.Copy(stream, daemon)
}

// sendPulse tells the host of uploads that advance. The host cannot ask: on a slow link,
// its probes wait behind the megabytes that ssh has already taken.
func (s *server) sendPulse(stream io.Writer) {
	for range time.Tick(pulseInterval) {
		beat := idle
		if s.received.Swap(0) > uploadBytes {
			beat = advanced
		}
		_, err := stream.Write([]byte{beat})
		if err != nil {
			return
		}
	}
}
