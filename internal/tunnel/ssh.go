package tunnel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/hpart/hpart/internal/nodelist"
)

// Scripts for a node's sh. No text of the user's is ever in one. Each is one line with no
// single quote, backslash or exclamation mark, so any login shell passes it on as it is.
const (
	// prelude puts Install's copy first on the path. A command of ssh's is not given ~/.local/bin.
	prelude = `bin=${XDG_CACHE_HOME:-$HOME/.cache}/hpart/bin; PATH=$bin:$PATH:$HOME/.local/bin; `

	serveScript = prelude + `exec hpart node serve`

	// installScript takes a program of so many bytes, and keeps it only if it is whole and runs.
	installScript = prelude + `mkdir -p "$bin" && new=$(mktemp "$bin/new.XXXXXX") || exit; ` +
		`cat >"$new" && [ $(wc -c <"$new") -eq %d ] && chmod 755 "$new" && "$new" node install && mv -f "$new" "$bin/hpart"; ` +
		`status=$?; rm -f "$new"; exit $status`
)

// sshArguments returns the command line on which ssh runs a script on the node. Keys,
// routes and ciphers are left to the user's configuration.
func sshArguments(node nodelist.Address, script string, timeout time.Duration) []string {
	args := []string{
		"-T", "-a", "-x",
		"-o", "BatchMode=yes", // nobody is there to answer a question
		"-o", fmt.Sprint("ConnectTimeout=", math.Ceil(timeout.Seconds())),
		"-o", "ControlMaster=no", // it may use a shared connection, but no other may depend on it
		"-o", "ClearAllForwardings=yes",
		"-o", "PermitLocalCommand=no",
		"-o", "RemoteCommand=none",
	}
	if node.User != "" {
		args = append(args, "-l", node.User)
	}
	if node.Port != 0 {
		args = append(args, "-p", strconv.Itoa(node.Port))
	}
	return append(args, "--", node.Host, "sh -c '"+script+"'")
}

// Install copies a program of size bytes, which must be hpart, to the node, and has it
// install the engine there. What that prints goes to progress.
func Install(ctx context.Context, node nodelist.Address, program io.Reader, size int64, timeout time.Duration, progress io.Writer) error {
	var messages lastWords
	ssh := exec.CommandContext(ctx, "ssh", sshArguments(node, fmt.Sprintf(installScript, size), timeout)...)
	ssh.Stdin = program
	ssh.Stdout = progress
	ssh.Stderr = &messages
	err := runChild(ssh)
	if err != nil {
		return explain(err, messages.String())
	}
	return nil
}

// Exit statuses that have one meaning:
const (
	cannotExecute = 126
	notFound      = 127
	sshFailed     = 255
)

// explain words the end of an ssh process that has printed these messages.
func explain(end error, messages string) error {
	var exit *exec.ExitError
	switch {
	case errors.Is(end, exec.ErrNotFound):
		return errors.New("ssh is not on the PATH: install OpenSSH's client")
	case messages == "" && end == nil:
		return errors.New("ssh has ended")
	case messages == "":
		return fmt.Errorf("ssh has ended: %w", end)
	case !errors.As(end, &exit): // as in a program that ignores SIGCHLD
		return errors.New(messages)
	case exit.ExitCode() == sshFailed:
		return fmt.Errorf("ssh failed: %s", strings.TrimPrefix(messages, "ssh: "))
	case exit.ExitCode() == cannotExecute:
		return fmt.Errorf("hpart does not run there: %s", messages)
	}
	return errors.New(strings.ReplaceAll(messages, "hpart: error: ", ""))
}

// lastWords keeps the end of what a process prints, for an error to quote.
type lastWords struct {
	mu   sync.Mutex
	text []byte
}

func (w *lastWords) Write(text []byte) (int, error) {
	const keptBytes = 4 << 10
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = append(w.text, text...)
	w.text = w.text[max(len(w.text)-keptBytes, 0):]
	return len(text), nil
}

// String returns the last few lines as one, with no control characters.
func (w *lastWords) String() string {
	const quotedLines = 3
	w.mu.Lock()
	defer w.mu.Unlock()
	lines := strings.FieldsFunc(string(w.text), unicode.IsControl)
	return strings.Join(lines[max(len(lines)-quotedLines, 0):], " ")
}
