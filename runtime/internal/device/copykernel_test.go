package device

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/hpart/hpart/runtime/internal/device/opencl"
)

// reachingLanes returns a lane of each device on which the mover can run.
func reachingLanes(t *testing.T) (lanes []*Queue) {
	t.Helper()
	infos, _ := opencl.Devices()
	for _, info := range infos {
		d := New(info, 0)
		t.Cleanup(d.Close)
		if d.HostAccess = StagingAccess; !info.HasHostBuffers() && !d.SharesMemory(nil) {
			continue
		}
		lane, err := d.Queue()
		if err != nil || lane.HostAccess() == NoHostAccess {
			t.Fatalf("%s does not reach its staging: %v", info.Name, err)
		}
		t.Cleanup(lane.Release)
		lanes = append(lanes, lane)
	}
	if len(lanes) == 0 && os.Getenv("CI") == "" {
		t.Skip("no OpenCL device addresses the host's memory")
	} else if len(lanes) == 0 {
		t.Fatal("no OpenCL device addresses the host's memory")
	}
	return lanes
}

func TestTheMoverMovesExactlyItsStrips(t *testing.T) {
	const slots, slot = 12, 64 << 10
	random := rand.New(rand.NewPCG(1, 2))
	noise := func() []byte {
		data := make([]byte, slots*slot)
		_, _ = rand.NewChaCha8([32]byte{byte(random.Int()), byte(random.Int())}).Read(data) // it never fails
		return data
	}
	for _, lane := range reachingLanes(t) {
		host, err := lane.Staging(slots * slot)
		memory, failure := lane.device.Buffer(slots*slot, false)
		if err := errors.Join(err, failure); err != nil {
			t.Fatal(err)
		}
		for round := range 40 {
			own, wantHost := noise(), noise()
			wantOwn := bytes.Clone(own)
			copy(host, wantHost)
			err := lane.Copy(lane.Handle, opencl.ToDevice, memory.Mem, 0, own)
			for i := range 1 + random.Int64N(slots) {
				s := Strip{Mem: memory.Mem, Direction: random.Int64N(slots) < i}
				s.Rows = opencl.Rows{Offset: i*slot + random.Int64N(300), Width: 1 + random.Int64N(40000), Count: 1}
				if random.IntN(2) == 0 {
					s.Width, s.Count = 64+random.Int64N(900), 2+random.Int64N(40)
					s.Pitch = s.Width + random.Int64N(40)
					s.HostPitch = s.Pitch + CellBytes*random.Int64N(3)
				}
				at := s.Offset + CellBytes*random.Int64N(20)
				if s.Host = host[at:]; !s.SuitsCopyKernel() {
					t.Fatalf("%+v is not movable", s.Rows)
				}
				for row := range s.Count {
					to, from := wantOwn[s.Offset+row*s.Pitch:], wantHost[at+row*s.HostPitch:]
					if s.Direction == opencl.ToHost {
						to, from = from, to
					}
					copy(to[:s.Width], from)
				}
				err = errors.Join(err, lane.AddStrip(s))
			}
			err = errors.Join(err, lane.FlushStrips(), lane.Copy(lane.Handle, opencl.ToHost, memory.Mem, 0, own), lane.Finish(lane.Handle))
			if err != nil || !bytes.Equal(own, wantOwn) || !bytes.Equal(host, wantHost) {
				t.Fatalf("%s, round %d: wrong bytes, with error %v", lane.device.Info.Name, round, err)
			}
		}
		memory.Free()
	}
}
