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
// which a driver that checks bounds would not allow. The cache, if not nil, remembers that it did.
func (d *Device) SharesMemory(cache *Cache) bool {
	if !MayShareMemory(d.Info) {
		return false
	}
	lane, err := d.Queue()
	if err != nil {
		return false
	}
	defer lane.Discard()
	return lane.sharesAnchor() && lane.reachesBeyondAnchor(cache)
}

func (l *Queue) sharesAnchor() bool {
	anchor, _, err := l.Anchor()
	if err != nil {
		return false
	}
	host := l.anchorPage
	if errors.Join(l.Fill(l.Handle, anchor, 1, 1), l.Finish(l.Handle)) != nil || host[0] != 1 {
		return false
	}
	host[0] = 2
	seen, err := l.Staging(1)
	return err == nil && errors.Join(l.Copy(l.Handle, opencl.ToHost, anchor, 0, seen), l.Finish(l.Handle)) == nil && seen[0] == 2
}

//go:embed shared.cl
var reachSource string

// reaching has the drivers whose kernels have reached beyond an anchor. Its lock also makes
// the tries take turns.
var reaching = struct {
	sync.Mutex
	drivers map[string]bool
}{drivers: map[string]bool{}}

func (l *Queue) reachesBeyondAnchor(cache *Cache) bool {
	// A build takes longer than all the rest of opening a context, so success is kept.
	const reached = "reached"
	info := l.device.Info
	key := cacheKey(info, Source{Text: reachSource, Options: reached})
	reaching.Lock()
	defer reaching.Unlock()
	if reaching.drivers[key] || cache != nil && string(cache.entry(key).read()) == reached {
		return true
	}
	if l.tryReach(reachSource) != nil {
		return false
	}
	reaching.drivers[key] = true
	if cache != nil {
		cache.entry(key).write([]byte(reached))
	}
	return true
}

// tryReach runs the kernel hpart_reach of a source.
func (l *Queue) tryReach(source string) error {
	anchor, address, err := l.Anchor()
	if err != nil {
		return err
	}
	program, err := l.device.Build(Source{Text: source})
	if err != nil {
		return err
	}
	defer program.Release()
	kernel, err := program.Kernel("hpart_reach")
	if err != nil {
		return err
	}
	instance, err := kernel.Get()
	if err != nil {
		return err
	}
	defer kernel.Put(instance)
	far, err := AllocatePages(4096)
	if err != nil {
		return err
	}
	defer FreePages(far)

	const first, second = 0x1234_0000, 0x5678
	binary.NativeEndian.PutUint32(far[0:], first)
	binary.NativeEndian.PutUint32(far[4:], second)
	err = errors.Join(
		instance.SetMem(l.Caller, 0, anchor), instance.SetMem(l.Caller, 1, anchor),
		setLongs(instance, l.Caller, 2, int64(address)), setLongs(instance, l.Caller, 3, int64(addressOf(far)-address)))
	if err != nil {
		return err
	}
	one := [3]int64{1, 1, 1}
	_, err = l.Run(l.Handle, instance.Handle, 1, [3]int64{}, one, one, false)
	err = errors.Join(err, l.Finish(l.Handle))
	if err == nil && binary.NativeEndian.Uint32(far[8:]) != first+second {
		return errors.New("a kernel does not reach beyond its buffer")
	}
	return err
}
