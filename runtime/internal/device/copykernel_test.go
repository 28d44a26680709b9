package device

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// queuesWithHostAccess returns a queue of each device on which the copy kernel can run.
func queuesWithHostAccess(t *testing.T) (queues []*Queue) {
	t.Helper()
	infos, _ := opencl.Devices()
	for _, info := range infos {
		d := New(info, 0)
		t.Cleanup(d.Close)
		if d.HostAccess = StagingAccess; !info.HasHostBuffers() && !d.SharesMemory(nil) {
			continue
		}
		q, err := d.Queue()
		if err != nil || q.HostAccess() == NoHostAccess {
			t.Fatalf("%s does not reach its staging: %v", info.Name, err)
		}
		t.Cleanup(q.Release)
		queues = append(queues, q)
	}
	if len(queues) == 0 && os.Getenv("CI") == "" {
		t.Skip("no OpenCL device addresses the host's memory")
	} else if len(queues) == 0 {
		t.Fatal("no OpenCL device addresses the host's memory")
	}
	return queues
}

func TestTheCopyKernelCopiesExactlyItsStrips(t *testing.T) {
	const slots, slot = 12, 64 << 10
	random := rand.New(rand.NewPCG(1, 2))
	noise := func() []byte {
		data := make([]byte, slots*slot)
		_, _ = rand.NewChaCha8([32]byte{byte(random.Int()), byte(random.Int())}).Read(data) // it never fails
		return data
	}
	for _, q := range queuesWithHostAccess(t) {
		host, err := q.Staging(slots * slot)
		memory, failure := q.device.Buffer(slots*slot, false)
		if err := errors.Join(err, failure); err != nil {
			t.Fatal(err)
		}
		for round := range 40 {
			own, wantHost := noise(), noise()
			wantOwn := bytes.Clone(own)
			copy(host, wantHost)
			err := q.Chain.Copy(opencl.ToDevice, memory.Mem, 0, own)
			for i := range 1 + random.Int64N(slots) {
				s := Transfer{Memory: &memory, Via: q, Direction: random.Int64N(slots) < i}
				s.Rows = opencl.Rows{Offset: i*slot + random.Int64N(300), Width: 1 + random.Int64N(40000), Count: 1}
				if random.IntN(2) == 0 {
					s.Width, s.Count = 64+random.Int64N(900), 2+random.Int64N(40)
					s.Pitch = s.Width + random.Int64N(40)
					s.HostPitch = s.Pitch + CellBytes*random.Int64N(3)
				}
				at := s.Offset + CellBytes*random.Int64N(20)
				if s.Host = host[at:]; !s.SuitsCopyKernel() {
					t.Fatalf("%+v does not suit the copy kernel", s.Rows)
				}
				for row := range s.Count {
					to, from := wantOwn[s.Offset+row*s.Pitch:], wantHost[at+row*s.HostPitch:]
					if s.Direction == opencl.ToHost {
						to, from = from, to
					}
					copy(to[:s.Width], from)
				}
				err = errors.Join(err, q.device.Backend.Transfer(q.Chain, s))
			}
			err = errors.Join(err, q.FlushStrips(), q.Chain.Copy(opencl.ToHost, memory.Mem, 0, own), q.Finish())
			if err != nil || !bytes.Equal(own, wantOwn) || !bytes.Equal(host, wantHost) {
				t.Fatalf("%s, round %d: wrong bytes, with error %v", q.device.Info.Name, round, err)
			}
		}
		memory.Free()
	}
}
