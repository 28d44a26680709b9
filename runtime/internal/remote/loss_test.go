//go:build linux

package remote_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	hpart "github.com/hpart/hpart/runtime"
	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// strike does harm to the second node once it is in the middle of a download.
func strike(t *testing.T, harm func() error) {
	before := sent(2)
	go func() {
		for sent(2) < before+100_000 {
			time.Sleep(time.Millisecond)
		}
		if err := harm(); err != nil {
			t.Error(err)
		}
	}()
}

func descriptors(t *testing.T) int {
	files, err := os.ReadDir("/proc/self/fd")
	must(t, err)
	return len(files)
}

func TestLostNodesWorkIsRunAgain(t *testing.T) {
	const flags = "-n 2 -t -r 2gbit,200mbit"
	kill := func() error { return signal(2, syscall.SIGKILL) }
	for name, harm := range map[string]func() error{
		"killed":    kill,
		"unplugged": func() error { return unplug(2) },
		// What a stopped daemon has sent still arrives, so it must have more to send.
		"frozen": func() error { return signal(2, syscall.SIGSTOP) },
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, flags, func(t *testing.T) { survive(t, "remote", harm) })
		})
	}
	t.Run("peer", func(t *testing.T) {
		if beside(t, flags+" -o 2", "HPART_PEERS=1") {
			survive(t, "0,"+second, kill)
		}
	})
}

// survive checks a launch on two devices, of which the second comes to harm.
func survive(t *testing.T, devices string, harm func() error) {
	const n = 8 << 20
	var report hpart.Report
	ctx := open(t, hpart.Options{Devices: devices, Split: []float64{50, 50}}).With(hpart.Overrides{Report: &report})
	x, err := hpart.Alloc[int32](ctx, n)
	must(t, err)
	copy(x, counting(n))
	triple := kernel(t, "triple")
	must(t, ctx.Run(triple, hpart.Range1D(1024), hpart.Buffer(make([]int32, 1024))))
	strike(t, harm)
	must(t, ctx.Run(triple, hpart.Range1D(n), hpart.Buffer(x)))
	if !strings.Contains(strings.Join(report.Warnings, ""), "node "+second+" is lost") {
		t.Errorf("the warnings are %q", report.Warnings)
	}
	must(t, ctx.Run(triple, hpart.Range1D(n/2), hpart.Buffer(x[n/2:])))

	// A node that wakes up changes nothing, and a dead one costs nothing.
	open := descriptors(t)
	_ = signal(2, syscall.SIGCONT) // unless it was killed
	time.Sleep(1500 * time.Millisecond)
	if now := descriptors(t); now > open {
		t.Errorf("the open files have grown from %d to %d", open, now)
	}
	for i, got := range x {
		if want := int32(i) * 3 * int32(1+2*(i/(n/2))); got != want {
			t.Fatalf("element %d is %d, want %d", i, got, want)
		}
	}
}

func TestLossOfTheOnlyNodeIsAnError(t *testing.T) {
	if !beside(t, "-n 2 -r 40mbit") {
		return
	}
	const n = 200_000
	ctx, x := open(t, hpart.Options{Devices: second}), counting(n)
	strike(t, func() error { return signal(2, syscall.SIGKILL) })
	wantError(t, ctx.Run(kernel(t, "triple"), hpart.Range1D(n), hpart.Buffer(x)), "node "+second+" is lost: its daemon has ended (signal: killed)")
	if !slices.Equal(x, counting(n)) {
		t.Error("half a download has reached the buffer")
	}
}

func TestNodeThatFreezesBeforeABuildIsLeftOut(t *testing.T) {
	if !beside(t, "-n 2") {
		return
	}
	var report hpart.Report
	ctx, x := open(t, hpart.Options{Devices: "remote", Split: []float64{50, 50}}), counting(1024)
	must(t, signal(2, syscall.SIGSTOP))
	must(t, ctx.With(hpart.Overrides{Report: &report}).Run(kernel(t, "triple"), hpart.Range1D(len(x)), hpart.Buffer(x)))
	if x[1023] != 3*1023 || !strings.Contains(report.Devices[1].LeftOut, "node "+second+" is lost") {
		t.Errorf("the last element is %d, and the report %v", x[1023], &report)
	}
}

func TestManagedDataIsLostWithItsNode(t *testing.T) {
	if !beside(t, "-n 2") {
		return
	}
	ctx, triple := open(t, hpart.Options{Devices: "remote", Split: []float64{50, 50}}), kernel(t, "triple")
	var arrays [2][]int32
	for i := range arrays {
		var err error
		arrays[i], err = hpart.AllocManaged[int32](ctx, 1024)
		must(t, err)
		copy(arrays[i], counting(1024))
		must(t, ctx.Run(triple, hpart.Range1D(1024), hpart.Buffer(arrays[i])))
	}
	fetched, away := arrays[0], arrays[1]
	must(t, ctx.Acquire(hpart.Reads(fetched)))
	must(t, signal(2, syscall.SIGSTOP))

	must(t, ctx.Run(triple, hpart.Range1D(1024), hpart.Buffer(fetched)))
	must(t, ctx.Acquire(hpart.Reads(fetched)))
	for i, got := range fetched {
		if got != int32(9*i) {
			t.Fatalf("element %d is %d, want %d", i, got, 9*i)
		}
	}
	wantError(t, ctx.Run(triple, hpart.Range1D(1024), hpart.Buffer(away)), "node "+second+" is lost")
	wantError(t, ctx.Acquire(hpart.Reads(away)), "node "+second+" is lost")
}

// While a node without a thread for kernels runs one, it takes no command. So does any
// node whose upload waits for a kernel.
func TestBusyNodeIsNotLost(t *testing.T) { bothWays(t, "-n 1 -r 8mbit", keepBusy) }

func keepBusy(t *testing.T) {
	const silence = 3 * time.Second // longer than the timeout
	ctx, spin := open(t, hpart.Options{Devices: "remote"}), kernel(t, "spin")
	run := func(items, trips int) time.Duration {
		start := time.Now()
		must(t, ctx.Run(spin, hpart.Range1D(64), hpart.Buffer(make([]uint32, items)), hpart.Value(int32(trips))))
		return time.Since(start)
	}
	run(64, 1)
	trips := 1 << 20
	for took := run(64, trips); took < silence; took = run(64, trips) {
		trips = int(float64(trips) * 1.2 * float64(silence) / float64(took))
	}
	// The link takes as long for this.
	must(t, ctx.Run(kernel(t, "triple"), hpart.Range1D(750_000), hpart.Buffer(counting(750_000))))
}

func TestSessionThatEndsInALiveDaemonIsLost(t *testing.T) {
	if !beside(t, "-n 1 -o 1", "HPART_NODE_TIMEOUT=1s") {
		return
	}
	// A go-between, which can drop what the node says and still hangs up as it does.
	var ended atomic.Bool
	for socket := range 2 {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 7000+socket))
		must(t, err)
		go func() {
			for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
				daemon, err := net.Dial("tcp", fmt.Sprint(first, ":", 10998+socket))
				if err != nil {
					return
				}
				go func() {
					_, _ = io.Copy(daemon, client)
					_, _ = daemon.Close(), client.Close()
				}()
				go func() {
					for data := make([]byte, 1<<16); ; {
						if n, err := daemon.Read(data); err != nil {
							return
						} else if !ended.Load() {
							_, _ = client.Write(data[:n])
						}
					}
				}()
			}
		}()
	}
	ctx, triple := open(t, hpart.Options{Nodes: "127.0.0.1:7000", Devices: "remote"}), kernel(t, "triple")
	must(t, ctx.Run(triple, hpart.Range1D(64), hpart.Buffer(counting(64))))
	ended.Store(true)
	wantError(t, ctx.Run(triple, hpart.Range1D(64), hpart.Buffer(counting(64))), "node 127.0.0.1:7000 is lost", "no longer serves")
}

func TestNodeWithoutMemoryIsNamed(t *testing.T) {
	if !beside(t, "-n 1") {
		return
	}
	ctx, count := open(t, hpart.Options{Devices: "remote"}), kernel(t, "count")
	run := func(n int) error {
		x, err := hpart.AllocManaged[int32](ctx, n)
		must(t, err)
		scratch, err := hpart.AllocManaged[int32](ctx, n*4096)
		must(t, err)
		r := hpart.Range{Global: [3]int{n}, Local: [3]int{64}}
		if err := ctx.Run(count, r, hpart.Buffer(x), hpart.Buffer(scratch)); err != nil {
			return err
		}
		if must(t, ctx.Acquire(hpart.Reads(x))); x[n-1] != int32(n) {
			t.Errorf("the last of %d elements is %d, and no error says so", n, x[n-1])
		}
		return nil
	}
	must(t, run(64))
	daemon := strconv.Itoa(daemons(1)[0])
	status, err := os.ReadFile("/proc/" + daemon + "/status")
	must(t, err)
	_, used, _ := strings.Cut(string(status), "VmData:")
	kibibytes, err := strconv.Atoi(strings.Fields(used)[0])
	must(t, err)
	must(t, exec.Command("prlimit", "--pid", daemon, fmt.Sprint("--data=", (kibibytes+200<<10)<<10)).Run())
	wantError(t, run(1<<15), first) // 512 MiB
	must(t, run(64))
}

// remoteQueue returns the first remote device, with a context and a queue of its own.
func remoteQueue(t *testing.T) (*opencl.DeviceInfo, opencl.Context, opencl.Queue) {
	t.Helper()
	devices, err := opencl.Devices()
	must(t, err)
	d := devices[slices.IndexFunc(devices, func(d *opencl.DeviceInfo) bool { return d.Node() != "" })]
	context, err := d.NewContext()
	must(t, err)
	queue, err := context.NewQueue(d)
	must(t, err)
	return d, context, queue
}

// PoCL calls a command complete even if the node's driver has turned it down.
func TestRefusedKernelIsNoticed(t *testing.T) {
	if !beside(t, "-n 1") {
		return
	}
	open(t, hpart.Options{})
	d, context, queue := remoteQueue(t)
	// A refusal that its call reports does no harm.
	broken, err := context.NewProgram("kernel void k() { nonsense; }")
	must(t, err)
	_, err = broken.Build(d, "")
	wantError(t, err, "BUILD_PROGRAM_FAILURE")
	broken.Release()

	// Only the node checks the size of the work-group.
	program, err := context.NewProgram("kernel __attribute__((reqd_work_group_size(4, 1, 1))) void k() {}")
	must(t, err)
	_, err = program.Build(d, "")
	must(t, err)
	k, err := program.NewKernel("k")
	must(t, err)
	chain := opencl.NewChain()
	chain.Queue = queue
	run := func(group int64) error {
		must(t, chain.Kernel(k, 1, [3]int64{}, [3]int64{8}, [3]int64{group}))
		return chain.Finish(queue)
	}
	must(t, run(4))
	wantError(t, run(8), "node "+first, "INVALID_WORK_GROUP_SIZE")
}

// Waits on a lost node are left behind with their events, and others go on holding and
// dropping those.
func TestEventsOfALostNodeAreNeverFreed(t *testing.T) {
	if !beside(t, "-n 1") {
		return
	}
	open(t, hpart.Options{Devices: "remote"})
	d, _, queue := remoteQueue(t)
	caller := opencl.NewCaller()
	event, err := caller.Mark(queue)
	must(t, err)
	must(t, caller.Await(event))

	must(t, signal(1, syscall.SIGKILL))
	<-d.Health().Lost()
	for range 100 {
		caller.RetainEvent(event)
		wantError(t, caller.Await(event), first+" is lost")
		caller.ReleaseEvent(event)
	}
	caller.ReleaseEvent(event)
}
