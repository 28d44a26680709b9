package device

import (
	"slices"
	"testing"
)

// A driver that relays another's devices may list extensions whose functions it lacks.
func TestStagingNeedsNoExtensionThatIsOnlyListed(t *testing.T) {
	for _, model := range queuesWithHostAccess(t) {
		info := *model.device.Info
		info.Extensions = append(slices.Clone(info.Extensions), "cl_nv_create_buffer")
		d := New(&info, 0)
		d.HostAccess = StagingAccess
		q, err := d.Queue()
		if err != nil {
			t.Fatal(err)
		}
		if _, err := q.Staging(1); err != nil {
			t.Errorf("%s: %v", info.Name, err)
		}
		q.Release()
		d.Close()
	}
}

func TestOversizedStagingIsNotKept(t *testing.T) {
	d := queuesWithHostAccess(t)[0].device
	for size, kept := range map[int64]bool{maxIdleStaging: true, maxIdleStaging + 1: false} {
		q, err := d.Queue()
		if err == nil {
			_, err = q.Staging(size)
		}
		if err != nil {
			t.Fatal(err)
		}
		if q.Release(); slices.Contains(d.idleQueues, q) != kept {
			t.Errorf("%d bytes: want kept to be %v", size, kept)
		}
	}
}
