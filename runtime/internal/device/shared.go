package device

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"math/bits"
	"sync"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// MayShareMemory reports whether the driver describes a device that runs in the
// host's address space.
func MayShareMemory(info *opencl.DeviceInfo) bool {
	return info.Type == "cpu" && info.UnifiedMemory && info.AddressBits == 64 && bits.UintSize == 64
}

// SharesMemory tests what MayShareMemory says, since a CPU on another machine describes
// itself in the same way. The device must see the host's writes, and the host the device's,
// with no copy asked for. And a kernel must reach memory outside the buffer that it is given,
// which a driver that checks bounds would not allow. The cache, if not nil, remembers that a kernel did.
func (d *Device) SharesMemory(cache *Cache) bool {
	if !MayShareMemory(d.Info) {
		return false
	}
	q, err := d.Queue()
	if err != nil {
		return false
	}
	defer q.Discard()
	return q.sharesAnchor() && q.reachesBeyondAnchor(cache)
}

// sharesAnchor reports whether the host and the device see each other's writes to the anchor.
func (q *Queue) sharesAnchor() bool {
	const fromDevice, fromHost = 1, 2
	a, err := q.anchor()
	if err != nil {
		return false
	}
	err = errors.Join(q.Chain.Fill(a.mem, 1, fromDevice), q.Finish())
	if err != nil || q.anchorPage[0] != fromDevice {
		return false
	}
	q.anchorPage[0] = fromHost
	seen, err := q.Staging(1)
	if err != nil {
		return false
	}
	err = errors.Join(q.Chain.Copy(opencl.ToHost, a.mem, 0, seen), q.Finish())
	return err == nil && seen[0] == fromHost
}

//go:embed shared.cl
var reachSource string

// reaching has the drivers whose kernels have reached beyond an anchor. Its lock also keeps
// two tests from running at once.
var reaching = struct {
	sync.Mutex
	drivers map[string]bool
}{drivers: map[string]bool{}}

func (q *Queue) reachesBeyondAnchor(cache *Cache) bool {
	// A build takes longer than all the rest of opening a context, so success is kept.
	const reached = "reached"
	key := cacheKey(q.device.Info, Source{Text: reachSource, Options: reached})
	reaching.Lock()
	defer reaching.Unlock()
	if reaching.drivers[key] || cache != nil && string(cache.entry(key).read()) == reached {
		return true
	}
	if q.tryReach(reachSource) != nil {
		return false
	}
	reaching.drivers[key] = true
	if cache != nil {
		cache.entry(key).write([]byte(reached))
	}
	return true
}

// tryReach runs the kernel hpart_reach of a source, which must add two words far from the anchor.
func (q *Queue) tryReach(source string) error {
	a, err := q.anchor()
	if err != nil {
		return err
	}
	program, err := q.device.Build(Source{Text: source})
	if err != nil {
		return err
	}
	defer program.Release()
	far, err := AllocatePages(pageBytes)
	if err != nil {
		return err
	}
	defer FreePages(far)

	const first, second = 0x1234_0000, 0x5678
	binary.NativeEndian.PutUint32(far[0:], first)
	binary.NativeEndian.PutUint32(far[4:], second)
	err = q.runProbe(program, "hpart_reach", func(k *Instance, caller *opencl.Caller) error {
		return errors.Join(
			k.setMem(caller, 0, a.mem),
			k.setMem(caller, 1, a.mem),
			k.setLongs(caller, 2, int64(a.address)),
			k.setLongs(caller, 3, a.distanceTo(far)))
	})
	err = errors.Join(err, q.Finish())
	if err == nil && binary.NativeEndian.Uint32(far[8:]) != first+second {
		return errors.New("a kernel does not reach beyond its buffer")
	}
	return err
}
