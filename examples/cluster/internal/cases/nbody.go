package cases

import (
	"math"
	"math/rand/v2"

	"github.com/hpart/hpart/model/partition"
	hpart "github.com/hpart/hpart/runtime"
)

const dt float32 = 0.01

// An nBody stays on the devices. Between steps each gets all the others' positions.
type nBody struct {
	steps               int
	next, now, velocity [][4]float32
}

func newNBody(ctx *hpart.Context, n int) (Case, error) {
	arrays, err := managed(ctx, make([][4]float32, n), cloud(n), make([][4]float32, n))
	if err != nil {
		return nil, err
	}
	return &nBody{next: arrays[0], now: arrays[1], velocity: arrays[2]}, nil
}

// cloud returns bodies in the unit cube that weigh 1 in all.
func cloud(n int) [][4]float32 {
	random := rand.New(rand.NewPCG(5, 6))
	bodies := make([][4]float32, n)
	for i := range bodies {
		bodies[i] = [4]float32{random.Float32(), random.Float32(), random.Float32(), 1 / float32(n)}
	}
	return bodies
}

func (b *nBody) size() hpart.Range { return hpart.Range{Global: [3]int{len(b.now)}, Local: [3]int{16}} }

func (b *nBody) Compute(ctx *hpart.Context) error {
	return CasesNbody(ctx, b.size(), b.next, b.now, b.velocity, int32(len(b.now)), dt)
}

func (b *nBody) Step(ctx *hpart.Context) error {
	err := b.Compute(ctx)
	b.next, b.now = b.now, b.next
	b.steps++
	return err
}

// Check looks at the velocities, which sum every pull so far.
func (b *nBody) Check(ctx *hpart.Context) error {
	if err := ctx.Acquire(hpart.Reads(b.velocity)); err != nil {
		return err
	}
	now, velocity := cloud(len(b.now)), make([][3]float32, len(b.now))
	for range b.steps {
		for i, self := range now {
			var x, y, z float32
			for _, body := range now {
				dx := body[0] - self[0]
				dy := body[1] - self[1]
				dz := body[2] - self[2]
				square := dx*dx + dy*dy + dz*dz + 0.01
				pull := body[3] / (square * float32(math.Sqrt(float64(square))))
				x += dx * pull
				y += dy * pull
				z += dz * pull
			}
			velocity[i] = [3]float32{velocity[i][0] + x*dt, velocity[i][1] + y*dt, velocity[i][2] + z*dt}
		}
		for i, v := range velocity {
			now[i] = [4]float32{now[i][0] + v[0]*dt, now[i][1] + v[1]*dt, now[i][2] + v[2]*dt, now[i][3]}
		}
	}
	for i, v := range velocity {
		for axis := range v {
			if err := near("the velocity of body", i, float64(b.velocity[i][axis]), float64(v[axis]), 2e-6); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *nBody) Problem() (*partition.Problem, error) {
	bytes := 16 * len(b.now)
	p, err := problem("nbody", b.size(), bytes, bytes, bytes, int32(len(b.now)), dt)
	if err == nil {
		p.Resident = true
		p.Feeds = map[int]int{0: 1, 2: 2}
	}
	return p, err
}
