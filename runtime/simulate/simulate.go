// Package simulate runs the runtime's choice of devices for a loop on a machine that
// exists only as a platform of the cost model. The heuristics are those of a real
// context; the clock is simulated, and nothing is executed.
package simulate

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
	"github.com/hpart/hpart/internal/balance"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/model/partition"
	hpart "github.com/hpart/hpart/runtime"
	"github.com/hpart/hpart/runtime/internal/tune"
)

// A Loop is one launch, repeated on data that stays on the devices. Each step
// exchanges what the next reads, and then computes.
type Loop struct {
	Kernel *artifact.Kernel
	Launch *region.Launch
	// Actual gives the times. Believed is what the runtime is told, and defaults to Actual.
	Actual, Believed *cost.Platform
	// Devices names those that may be used, on both platforms.
	Devices []string
	// Noise is the standard deviation of the logarithm of every time.
	Noise float64
	Seed  uint64
}

// An Outcome is what came of a loop.
type Outcome struct {
	// Devices is the set that it ended up with, as indices into the loop's.
	Devices []int
	// Seconds is the whole loop's time, with the trials and the moving of data for them.
	Seconds float64
}

// leastWork, in seconds, keeps a device's speed finite.
const leastWork = 1e-12

// A machine is a loop on one of its platforms.
type machine struct {
	*Loop
	platform *cost.Platform
	devices  []tune.Device
	// bytes is what a whole step reads and writes.
	bytes float64
}

// on returns the loop on one of its platforms.
func (l *Loop) on(platform *cost.Platform) (*machine, error) {
	if l.Kernel == nil || l.Launch == nil || platform == nil || len(l.Devices) == 0 {
		return nil, errors.New("a loop needs a kernel, a launch, a platform and devices")
	}
	if len(l.Launch.Args) != len(l.Kernel.Params) || l.Launch.Whole().Items() == 0 {
		return nil, errors.New("the launch needs work-items, and an argument for each parameter")
	}
	m := &machine{Loop: l, platform: platform}
	evaluator := region.New(l.Kernel, l.Launch)
	profile := evaluator.Profile()
	operations := profile.Accesses
	for _, count := range profile.Counts {
		operations += count
	}
	for _, t := range evaluator.Traffic(l.Launch.Whole()) {
		m.bytes += float64(t.In + t.Out)
	}
	for _, name := range l.Devices {
		place := platform.Place(name)
		if place == nil || place.Kind != cost.Device || place.Speed == 0 && len(place.Times) == 0 {
			return nil, fmt.Errorf("the platform has no device %s with a speed", name)
		}
		fixed := place.Seconds(0, 0)
		work := place.Seconds(operations*float64(l.Launch.Whole().Items()), m.bytes) - fixed
		m.devices = append(m.devices, tune.Device{Fixed: fixed, Work: max(work, leastWork)})
	}
	return m, nil
}

// exchangeSeconds returns the time of a step's halos.
func (m *machine) exchangeSeconds(shares []float64) float64 {
	return model.HaloSeconds(&partition.Problem{
		Kernel: m.Kernel, Launch: m.Launch, Platform: m.platform, Devices: m.Devices, Shares: shares, Resident: true,
	})
}

// price returns the time of a step on a set, with balanced shares.
func (m *machine) price(set []int) float64 {
	shares := tune.BalancedShares(m.devices, set)
	if shares == nil {
		return math.Inf(1)
	}
	return tune.FinishTime(m.devices, shares) + m.exchangeSeconds(shares)
}

// moveSeconds returns the time to bring all the data from one device to another.
func (m *machine) moveSeconds() float64 {
	route, err := m.platform.Route(m.Devices[0], m.Devices[len(m.Devices)-1])
	if err != nil {
		return 0
	}
	return route.Seconds(m.bytes)
}

// Seconds returns the time of a step on some of the loop's devices, with balanced
// shares and no noise. It is infinite if one of them would get no work.
func (l *Loop) Seconds(devices []int) (float64, error) {
	m, err := l.on(l.Actual)
	if err != nil {
		return 0, err
	}
	if len(devices) == 0 || slices.Min(devices) < 0 || slices.Max(devices) >= len(l.Devices) {
		return 0, fmt.Errorf("%v is not a set of the loop's %d devices", devices, len(l.Devices))
	}
	return m.price(devices), nil
}

var searches = map[hpart.Adaptation]tune.Search{
	hpart.AdaptSplit: tune.NoSearch,
	hpart.AdaptWalk:  tune.Walk,
	hpart.AdaptRank:  tune.Rank,
}

// Run runs so many steps, the first on the set that ranks best, or else on all devices.
func (l *Loop) Run(a hpart.Adaptation, steps int) (Outcome, error) {
	search, ok := searches[a]
	if !ok {
		return Outcome{}, fmt.Errorf("cannot simulate the adaptation %q: use split, walk or rank", a)
	}
	actual, err := l.on(l.Actual)
	if err != nil {
		return Outcome{}, err
	}
	believed := actual
	if l.Believed != nil {
		believed, err = l.on(l.Believed)
		if err != nil {
			return Outcome{}, err
		}
	}
	return actual.run(tune.New(believed.config(search)), steps), nil
}

// config returns what a tuner is told, if the runtime believes in the machine.
func (m *machine) config(search tune.Search) tune.Config {
	config := tune.Config{
		Devices:     m.devices,
		Resident:    true,
		MoveSeconds: m.moveSeconds(),
		Search:      search,
		Price:       m.price,
		Distance:    func(a, b int) float64 { return model.Distance(m.platform, m.Devices[a], m.Devices[b]) },
	}
	if search == tune.Rank {
		config.Shares = tune.FirstShares(config)
	}
	if config.Shares == nil {
		// Shares in proportion to speed leave no device out, whatever its fixed cost.
		for _, device := range m.devices {
			config.Shares = append(config.Shares, 1/device.Work)
		}
		balance.Normalize(config.Shares)
	}
	return config
}

// settledUntimed is how many steps go untimed for each that is, once the tuner has settled.
const settledUntimed = 15

// run times so many steps on the machine, as the tuner lays them out.
func (m *machine) run(tuner *tune.Tuner, steps int) (o Outcome) {
	random := rand.New(rand.NewPCG(m.Seed, 1))
	noise := func() float64 { return math.Exp(m.Noise * random.NormFloat64()) }
	exchanges := map[*tune.Step]float64{}
	moveSeconds := m.moveSeconds()
	previous := tuner.Next()
	for done := 0; done < steps; {
		step := tuner.Next()
		exchange, known := exchanges[step]
		if !known {
			exchange = m.exchangeSeconds(step.Shares)
			exchanges[step] = exchange
		}
		s := &tune.Sample{Shares: step.Shares, Times: make([]float64, len(m.devices))}
		for d, share := range step.Shares {
			if share > 0 {
				s.Times[d] = (m.devices[d].Fixed + share*m.devices[d].Work) * noise()
			}
			o.Seconds += moveSeconds * max(share-previous.Shares[d], 0)
		}
		s.Seconds = slices.Max(s.Times) + exchange*noise()
		if !tuner.Unsettled() {
			s.Untimed = min(settledUntimed, steps-done-1)
		}
		tuner.Observe(step, s)
		o.Seconds += s.Seconds * float64(1+s.Untimed)
		done += 1 + s.Untimed
		previous = step
	}
	o.Devices = devicesOf(tuner.Best())
	return o
}

func devicesOf(step *tune.Step) (devices []int) {
	for d, share := range step.Shares {
		if share > 0 {
			devices = append(devices, d)
		}
	}
	return devices
}
