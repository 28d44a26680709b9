package opencl

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"
)

// A wait is over only when an event says so. Rusticl 22's clFinish returns at once if the
// queue has been flushed, so on a driver that is not known to be sound Finish awaits a marker.
//
// Where the thread that waits also runs work-groups, a sub-device would get one core
// more than it has. There the caller sleeps until the driver calls back.

// A waitMethod says how to wait for a device: for a marker in place of clFinish, and asleep
// until a callback.
type waitMethod struct{ byMarker, byCallback bool }

// waitMethods has an entry for each device, by its handle, on which clFinish will not do.
var waitMethods struct {
	sync.Map
	some atomic.Bool
}

// registerWaitMethod must precede any wait for a queue of the device.
func (d *DeviceInfo) registerWaitMethod() {
	byCallback := d.WaiterWorks && d.ComputeUnits < d.AllUnits
	if byCallback || !d.FinishWaits {
		waitMethods.Store(d.id, waitMethod{byMarker: true, byCallback: byCallback})
		waitMethods.some.Store(true)
	}
}

// ask returns a handle that a clGet*Info function knows of an object, or 0.
func (c *Caller) ask(function, object, name uintptr) uintptr {
	if c.call("", function, object, name, unsafe.Sizeof(c.word), c.wordAddress(), 0) != nil {
		return 0
	}
	return c.word
}

func (c *Caller) waitMethodOf(q Queue) waitMethod {
	if q == 0 || !waitMethods.some.Load() {
		return waitMethod{}
	}
	found, _ := waitMethods.Load(c.ask(api.getQueueInfo, uintptr(q), queueDevice))
	m, _ := found.(waitMethod)
	return m
}

// Finish waits for everything in the queue.
func (c *Caller) Finish(q Queue) error {
	if !c.waitMethodOf(q).byMarker {
		return c.call("clFinish", api.finish, uintptr(q))
	}
	marker, err := c.Mark(q)
	if err != nil {
		_ = c.call("clFinish", api.finish, uintptr(q)) // all that is left to try
		return err
	}
	defer c.ReleaseEvent(marker)
	return c.Await(marker)
}

// Await waits for an event. It succeeds only if the event has ended.
func (c *Caller) Await(e Event) error {
	if waitMethods.some.Load() {
		const eventQueue = 0x11D0
		q := Queue(c.ask(api.getEventInfo, uintptr(e), eventQueue))
		if c.waitMethodOf(q).byCallback && c.Flush(q) == nil {
			awaitCallback(e)
		}
	}
	return untilEnded(func() error {
		c.word = uintptr(e)
		return c.call("clWaitForEvents", api.waitForEvents, 1, c.wordAddress())
	}, func() bool {
		ended, _ := c.Ended(e) // a failure is for Outcome to report
		return ended
	})
}

// untilEnded repeats a wait that returns too soon.
func untilEnded(wait func() error, ended func() bool) error {
	for pause := time.Duration(0); ; pause = min(2*pause+time.Microsecond, time.Millisecond) {
		time.Sleep(pause)
		err := wait()
		if err != nil || ended() {
			return err
		}
	}
}

// Outcome returns the first failure among the commands of some events. Each command should
// have ended, and is waited for if it has not.
func (c *Caller) Outcome(events ...Event) (err error) {
	for _, e := range events {
		err = cmp.Or(err, c.outcome(e))
	}
	return err
}

func (c *Caller) outcome(e Event) error {
	ended, err := c.Ended(e)
	if ended {
		return err
	}
	err = c.Await(e)
	if err != nil {
		return err
	}
	_, err = c.Ended(e)
	return err
}

// callbackWaiters has a channel for each callback that is due, by the number that it will be given.
var callbackWaiters struct {
	sync.Map
	last atomic.Uintptr
}

var wakeWaiter = sync.OnceValue(func() uintptr {
	return purego.NewCallback(func(_, _, number uintptr) uintptr {
		if woken, ok := callbackWaiters.LoadAndDelete(number); ok {
			close(woken.(chan struct{}))
		}
		return 0
	})
})

// awaitCallback sleeps until an event has ended, unless the driver takes no callback.
func awaitCallback(e Event) {
	const complete = 0
	number, woken := callbackWaiters.last.Add(1), make(chan struct{})
	callbackWaiters.Store(number, woken)
	defer callbackWaiters.Delete(number)
	if int32(call(api.setEventCallback, uintptr(e), complete, wakeWaiter(), number)) == 0 {
		<-woken
	}
}
