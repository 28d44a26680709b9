package native

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hpart/hpart/internal/obstacle"
	"github.com/hpart/hpart/internal/toolchain"
)

// A job is one run of the compiler.
//
// A shell sees it through to the cache, in a session of its own, so that a process which
// ends first still leaves the entry for the next. That shell holds a lock on the key:
// other processes wait for its entry, and start no compiler of their own.
type job struct {
	compiler toolchain.Compiler
	command  func(object string) []string
	source   string
	cache    cache
	key      string

	// shell is nil until it has started. It writes the sealed object to result.
	shell       *exec.Cmd
	result, log *os.File
	// object is set if another process has built it.
	object []byte
	err    error
}

// script gets the source as its input, the result as file 3 and the lock as file 4. All
// names reach it as arguments. A compiler that fails leaves its output in the note.
const script = `umask 077
work=$1 key=$2 entry=$3 lock=$4 note=$5
shift 5
"$@" 3>&- 4>&-
status=$?
PATH=$PATH:/usr/bin:/bin
object=$work/kernel.so
[ $status = 0 ] && [ -s "$object" ] && printf %s "$key" >>"$object" &&
	sum=$(sha256sum <"$object") && printf %.64s "$sum" >>"$object" &&
	cat "$object" >&3 && [ -n "$entry" ] && chmod 600 "$object" && mv -fT "$object" "$entry"
rm -f "$note"
[ $status = 0 ] || [ -z "$note" ] || { head -c 65536 /proc/self/fd/2 >"$work/log" && mv -fT "$work/log" "$note"; }
rm -rf "$work" "$lock"
exit $status`

// patience is how long a compiler may take.
const patience = 5 * time.Minute

func (j *job) begun() bool { return j.shell != nil || j.object != nil || j.err != nil }

// lastFailure returns that of the last build of the same key, which may have outlived its process, or nil.
func (j *job) lastFailure() error {
	if j.cache.writable == "" {
		return nil
	}
	log, err := os.ReadFile(j.cache.note(j.key))
	if err != nil {
		return nil
	}
	return fmt.Errorf("when it last built this kernel, %w", j.compiler.Failure(log, errors.New("it gave no reason")))
}

// start starts the compiler, unless another process has the key's lock.
func (j *job) start() {
	if j.cache.writable == "" {
		j.err = j.spawn("", nil)
		return
	}
	lock, err := os.OpenFile(filepath.Join(j.cache.writable, workPrefix+j.key), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil { // the disk may be full
		j.err = j.spawn("", nil)
		return
	}
	defer func() { _ = lock.Close() }()
	// Where there are no locks, each process builds for itself.
	if errors.Is(unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return
	}
	j.object = j.cache.read(j.key)
	if j.object != nil {
		_ = os.Remove(lock.Name())
		return
	}
	if j.spawn(j.cache.writable, lock) != nil {
		j.err = j.spawn("", nil)
	}
}

// spawn starts the shell. It leaves an entry in a folder, unless that is "".
func (j *job) spawn(folder string, lock *os.File) (err error) {
	work, err := os.MkdirTemp(folder, workPrefix)
	if err != nil {
		return fmt.Errorf("the C compiler has no folder to work in: %w", err)
	}
	source, sourceErr := memoryFile([]byte(j.source))
	result, resultErr := memoryFile(nil)
	log, logErr := memoryFile(nil)
	defer func() {
		_ = source.Close()
		if err != nil {
			_, _, _ = result.Close(), log.Close(), os.RemoveAll(work)
		}
	}()
	if err := cmp.Or(sourceErr, resultErr, logErr); err != nil {
		return err
	}
	names := []string{"-c", script, "hpart", work, j.key, "", "", ""}
	files := []*os.File{result}
	if folder != "" {
		names[5] = filepath.Join(folder, j.key+entrySuffix)
		names[6] = lock.Name()
		names[7] = j.cache.note(j.key)
		files = append(files, lock)
	}
	shell := exec.Command("/bin/sh", slices.Concat(names, j.command(filepath.Join(work, "kernel.so")))...)
	shell.Stdin = source
	shell.Stdout = log
	shell.Stderr = log
	shell.ExtraFiles = closingOthers(files)
	shell.Env = append(os.Environ(), "TMPDIR="+work)
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := shell.Start(); err != nil {
		return fmt.Errorf("starting the C compiler: %w", err)
	}
	j.shell = shell
	j.result = result
	j.log = log
	return nil
}

// closingOthers pads a child's extra files with nil, which closes a number. The child may
// outlive the host program, and must not hold that program's pipes and sockets open.
func closingOthers(files []*os.File) []*os.File {
	const firstExtra, most = 3, 900 // below the usual limit on open files
	open, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		number, _ := strconv.Atoi(entry.Name())
		for firstExtra+len(files) <= min(number, most) {
			files = append(files, nil)
		}
	}
	return files
}

// finish returns the object, once this job or another process's has built it.
func (j *job) finish() ([]byte, error) {
	for deadline := time.Now().Add(patience); !j.begun(); j.start() {
		if time.Now().After(deadline) {
			j.cache.writable = ""
		}
		time.Sleep(10 * time.Millisecond)
	}
	if j.shell == nil {
		return j.object, j.err
	}
	defer func() { _, _ = j.result.Close(), j.log.Close() }()
	timer := time.AfterFunc(patience, func() { _ = unix.Kill(-j.shell.Process.Pid, unix.SIGKILL) })
	// The host program may take the shell's status, so only the seal tells of success.
	status := j.shell.Wait()
	if !timer.Stop() {
		status = fmt.Errorf("it had not ended after %v", patience)
	}
	j.cache.tidy()
	if object := unseal(contents(j.result), j.key); object != nil {
		return object, nil
	}
	if j.cache.writable != "" && obstacle.IsFull(obstacle.Folder(j.cache.writable)) {
		_ = os.Remove(j.cache.note(j.key)) // the kernel is not to blame
		uncached := &job{compiler: j.compiler, command: j.command, source: j.source, key: j.key}
		return uncached.finish()
	}
	return nil, j.compiler.Failure(contents(j.log), cmp.Or(status, errors.New("it wrote no object")))
}
