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
// Where the thread that waits also runs work-groups, a part of a device would get one core
// more than it has. There the caller sleeps until the driver calls back.

// A manner is how to wait for a device.
type manner struct{ byMarker, byCallback bool }

// manners has an entry for each device, by its handle, on which clFinish will not do.
var manners struct {
	sync.Map
	some atomic.Bool
}

// noteManner must precede any wait for a queue of the device.
func (d *DeviceInfo) noteManner() {
	aside := d.WaiterWorks && d.ComputeUnits < d.AllUnits
	if aside || !d.FinishWaits {
		manners.Store(d.id, manner{byMarker: true, byCallback: aside})
		manners.some.Store(true)
	}
}

// ask returns a handle that a clGet*Info function knows of an object, or 0.
func (c *Caller) ask(function, object, name uintptr) uintptr {
	if c.call("", function, object, name, unsafe.Sizeof(c.word), c.wordAddress(), 0) != nil {
		return 0
	}
	return c.word
}

func (c *Caller) mannerOf(q Queue) manner {
	if q == 0 || !manners.some.Load() {
		return manner{}
	}
	found, _ := manners.Load(c.ask(api.getQueueInfo, uintptr(q), queueDevice))
	m, _ := found.(manner)
	return m
}

// Finish waits for everything in the queue.
func (c *Caller) Finish(q Queue) error {
	if !c.mannerOf(q).byMarker {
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
	if manners.some.Load() {
		const eventQueue = 0x11D0
		q := Queue(c.ask(api.getEventInfo, uintptr(e), eventQueue))
		if c.mannerOf(q).byCallback && c.Flush(q) == nil {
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

// sleepers has a channel for each callback that is due, by the number that it will be given.
var sleepers struct {
	sync.Map
	last atomic.Uintptr
}

var wakeSleeper = sync.OnceValue(func() uintptr {
	return purego.NewCallback(func(_, _, number uintptr) uintptr {
		if woken, ok := sleepers.LoadAndDelete(number); ok {
			close(woken.(chan struct{}))
		}
		return 0
	})
})

// awaitCallback sleeps until an event has ended, unless the driver takes no callback.
func awaitCallback(e Event) {
	const complete = 0
	number, woken := sleepers.last.Add(1), make(chan struct{})
	sleepers.Store(number, woken)
	defer sleepers.Delete(number)
	if int32(call(api.setEventCallback, uintptr(e), complete, wakeSleeper(), number)) == 0 {
		<-woken
	}
}
