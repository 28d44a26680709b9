package policy

import (
	"cmp"
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/hpart/hpart/internal/network"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/launch"
)

// advising returns a machine whose model expects a ratio of each tactic, whatever the launch.
func advising(t *testing.T, ratios map[model.Tactic]float64, devices ...model.Device) *fakeMachine {
	var stored struct{ Parameters model.Parameters }
	if err := json.Unmarshal(must(os.ReadFile("../../../model/testdata/v2.json")), &stored); err != nil {
		t.Fatal(err)
	}
	tactician := &model.Tactician{Head: network.Head{Projection: stored.Parameters.Head.Projection}}
	var layer network.Layer
	for tactic, ratio := range ratios {
		tactician.Tactics = append(tactician.Tactics, tactic)
		layer.Bias = append(layer.Bias, float32(math.Log(ratio)))
	}
	layer.Weights = make([]float32, len(ratios)*len(tactician.Head.Projection.Components.Bias))
	tactician.Head.Networks = []network.Network{{layer}}
	stored.Parameters.Tactician = tactician

	m := newMachine(t, devices...)
	for d := range m.devices {
		m.devices[d].Limits.AddressesPinned = !m.devices[d].HostMemory
	}
	for _, k := range kernels().Kernels {
		m.kernel(k.Name).Program.Model = func() (*model.Model, error) { return model.New(stored.Parameters) }
	}
	return m
}

func TestTheModelChoosesTheWholeTarget(t *testing.T) {
	type ratios = map[model.Tactic]float64
	for _, test := range []struct {
		name    string
		ratios  ratios
		tactic  model.Tactic
		targets []Target
	}{
		{"one core", ratios{model.OneCore: 0.1, model.HalfCores: 0.2}, model.OneCore, []Target{{Cores: 1}}},
		{"cores to copy", ratios{model.MixOnMostCores: 0.1}, model.MixOnMostCores, []Target{{Cores: 12}, {Device: 1}}},
		{"a path", ratios{model.ByCopyEngine: 0.1}, model.ByCopyEngine, []Target{{Device: 1}}},
		{"a local size", ratios{model.Groups32x8: 0.1}, model.Groups32x8, []Target{{Device: 1, Local: [3]int64{32, 8, 1}}}},
		{"the path that it has anyway", ratios{model.ByMapping: 0.05, model.HalfCores: 0.1}, model.HalfCores, []Target{{Cores: 8}}},
	} {
		d := advising(t, test.ratios, cpu, gpu).call("scale", 2048, "pinned").decide()
		if d.Tactic != test.tactic || !slices.Equal(d.Targets, test.targets) {
			t.Errorf("%s: the tactic is %q, on %+v", test.name, d.Tactic, d.Targets)
		}
		if test.tactic == model.ByCopyEngine && (!d.Plan.ByCopyEngine || d.Plan.Buffers[0].Streams) {
			t.Errorf("%s: the plan does not leave the copies to the engine", test.name)
		}
	}
}

func TestTacticsYieldToTheCaller(t *testing.T) {
	for name, change := range map[string]func(*fakeMachine, *call){
		"a split":              func(_ *fakeMachine, c *call) { c.Split = []float64{1, 0} },
		"cores":                func(_ *fakeMachine, c *call) { c.Cores = 4 },
		"reproducible results": func(m *fakeMachine, _ *call) { m.policy.Reproducible = true },
	} {
		m := advising(t, map[model.Tactic]float64{model.OneCore: 0.1}, cpu, gpu)
		c := m.call("scale", 2048, "pinned")
		change(m, c)
		if d := c.decide(); d.Tactic != model.NoTactic || d.Targets[0].Cores == 1 {
			t.Errorf("with %s, the tactic is %q, on %+v", name, d.Tactic, d.Targets)
		}
	}
}

func TestTheSearchCorrectsATactic(t *testing.T) {
	m := advising(t, map[model.Tactic]float64{model.QuarterCores: 0.1}, cpu, gpu)
	c := m.call("scale", 2048, "pinned")
	m.truth = func(_ *launch.Launch, target Target, share float64) float64 {
		return share * [...]float64{ms, 100 * ms}[target.Device] * 16 / float64(cmp.Or(target.Cores, 16))
	}
	if d := c.decide(); d.Targets[0].Cores != 4 {
		t.Fatalf("the first call is on %+v", d.Targets)
	}
	c.repeat(500)
	if late, _ := c.repeat(100); late/100 > 1.2*ms {
		t.Errorf("late calls take %.2f ms, and 1 on all cores", late/100/ms)
	}
}

func TestOnlyTheSameSplitKeepsAPath(t *testing.T) {
	c := advising(t, map[model.Tactic]float64{model.ByCopyEngine: 0.1}, cpu, gpu).call("scale", 2048, "pinned")
	p := c.decide().shape.planner(&c.Request)
	again, mix := must(p.lay(split{shares: []float64{0, 1}}, blind)), must(p.lay(split{shares: []float64{0.5, 0.5}}, blind))
	if again.tactic != model.ByCopyEngine || !again.plan.ByCopyEngine || mix.tactic != model.NoTactic || mix.plan.ByCopyEngine {
		t.Errorf("the GPU alone has the tactic %q, and a mix %q", again.tactic, mix.tactic)
	}
}

func TestPlanningAgainKeepsALocalSize(t *testing.T) {
	c := advising(t, map[model.Tactic]float64{model.Groups32x8: 0.1}, cpu, gpu).call("scale", 2048, "pinned")
	d := c.decide()
	if err := d.shape.layAgain(&c.Request, d.layout, blind); err != nil || d.layout.tactic != model.Groups32x8 {
		t.Errorf("the tactic is %q (%v)", d.layout.tactic, err)
	}
}
