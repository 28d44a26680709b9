package tunnel

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/hpart/hpart/internal/nodelist"
)

// A Tunnel is an ssh process, and the daemon that it has started.
type Tunnel struct {
	session *yamux.Session
	// input and output are this process's ends of ssh's standard input and output.
	input, output *os.File
	messages      lastWords

	kill context.CancelFunc
	// ended is closed when ssh has ended, with the result in end.
	ended chan struct{}
	end   error
}

// loginTimeouts is how many times the timeout a node has to let the user in and start its daemon.
const loginTimeouts = 3

// Open starts a daemon on the node, which has the timeout to accept the connection.
// It calls progress whenever the node reports that an upload has advanced.
func Open(node nodelist.Address, timeout time.Duration, progress func()) (*Tunnel, error) {
	t, err := start(sshArguments(node, serveScript, timeout))
	if err != nil {
		return nil, err
	}
	err = t.connect(node, loginTimeouts*timeout, progress)
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func start(args []string) (*Tunnel, error) {
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), input.Close())
	}
	ctx, kill := context.WithCancel(context.Background())
	t := &Tunnel{input: input, output: output, kill: kill, ended: make(chan struct{})}
	ssh := exec.CommandContext(ctx, "ssh", args...)
	ssh.Stdin = stdin
	ssh.Stdout = stdout
	ssh.Stderr = &t.messages
	go func() {
		t.end = runChild(ssh)
		close(t.ended)
		_ = stdin.Close()
		_ = stdout.Close()
	}()
	return t, nil
}

func (t *Tunnel) connect(node nodelist.Address, patience time.Duration, progress func()) error {
	output := bufio.NewReader(t.output)
	timer := time.AfterFunc(patience, t.Close)
	spoken, err := readGreeting(output)
	remedy := fmt.Sprintf("run `hpart node install %s`", node.Entry())
	switch {
	case !timer.Stop():
		return errors.New(strings.TrimSpace(fmt.Sprintf("ssh started no daemon in %v. %s", patience, &t.messages)))
	case err != nil && t.lacksHpart():
		return fmt.Errorf("it is not set up (%w); %s", t.cause(), remedy)
	case err != nil:
		return t.cause()
	case spoken != version:
		return fmt.Errorf("its hpart speaks protocol %q, and this one %q; %s", spoken, version, remedy)
	}

	t.session, err = yamux.Client(duplex{output, t.input}, sessionConfig())
	if err != nil {
		return err
	}
	pulse, err := t.open(pulseRequest)
	if err != nil {
		return err
	}
	go followPulse(pulse, progress)
	printed, err := t.open(outputRequest)
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(os.Stdout, printed)
		_, _ = io.Copy(io.Discard, printed) // a closed output must not hold up the kernels
	}()
	return nil
}

// readGreeting returns the node's version. It skips whatever the user's login scripts print.
func readGreeting(output *bufio.Reader) (string, error) {
	for {
		line, err := output.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", err
		}
		if spoken, found := strings.CutPrefix(string(line), greeting); found {
			return strings.TrimSpace(spoken), nil
		}
	}
}

func followPulse(pulse io.Reader, progress func()) {
	beats := bufio.NewReader(pulse)
	for {
		beat, err := beats.ReadByte()
		if err != nil {
			return
		}
		if beat == advanced {
			progress()
		}
	}
}

// Dial connects to one of the daemon's sockets, counted from its first port. Closing the
// connection ends only what is sent: it can be read until the daemon closes it too.
func (t *Tunnel) Dial(socket int) (net.Conn, error) { return t.open(request(socket)) }

func (t *Tunnel) open(r request) (net.Conn, error) {
	stream, err := t.session.Open()
	if err == nil {
		_, err = stream.Write([]byte{byte(r)})
	}
	if err != nil {
		return nil, t.cause()
	}
	return stream, nil
}

// Err says why the tunnel has closed, or is nil if it is still open after the wait.
func (t *Tunnel) Err(wait time.Duration) error {
	select {
	case <-t.session.CloseChan():
	case <-time.After(wait):
	}
	if !t.session.IsClosed() {
		return nil
	}
	return t.cause()
}

// awaitEnd gives an ssh whose tunnel has broken a moment to say why, and then ends it.
func (t *Tunnel) awaitEnd() {
	timer := time.AfterFunc(time.Second, t.kill)
	defer timer.Stop()
	<-t.ended
}

func (t *Tunnel) cause() error {
	t.awaitEnd()
	return explain(t.end, t.messages.String())
}

// lacksHpart reports whether the node has no hpart, or one from before it had the command.
func (t *Tunnel) lacksHpart() bool {
	const misuse = 2
	t.awaitEnd()
	var exit *exec.ExitError
	return errors.As(t.end, &exit) && (exit.ExitCode() == notFound || exit.ExitCode() == misuse)
}

// Close ends ssh, and with it the daemon and any kernel that is running there.
func (t *Tunnel) Close() {
	t.kill()
	_ = t.input.Close() // nothing is left to deliver
	_ = t.output.Close()
	<-t.ended
}
