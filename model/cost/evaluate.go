package cost

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Result is the time of an expression, and where it goes.
type Result struct {
	Seconds float64 `json:"seconds"`
	// Critical divides Seconds along the chain of terms that ends last.
	Critical Breakdown `json:"critical"`
	// Steps has the outermost sequence's terms, in order.
	Steps []Step `json:"steps"`
	// Links and Devices have those in use, the busiest first.
	Links   []Usage `json:"links"`
	Devices []Usage `json:"devices"`
}

// A Breakdown is seconds by their cause.
type Breakdown struct {
	Overhead float64 `json:"overhead"`
	// Transfer and Compute are as if nothing else ran; Contention is what the rest adds.
	Transfer   float64 `json:"transfer"`
	Contention float64 `json:"contention"`
	Compute    float64 `json:"compute"`
	Wait       float64 `json:"wait"`
}

func (b *Breakdown) total() float64 {
	return b.Overhead + b.Transfer + b.Contention + b.Compute + b.Wait
}

func (b *Breakdown) add(c Breakdown, times float64) {
	b.Overhead += times * c.Overhead
	b.Transfer += times * c.Transfer
	b.Contention += times * c.Contention
	b.Compute += times * c.Compute
	b.Wait += times * c.Wait
}

// A Step is one term of a sequence.
type Step struct {
	// Line is where it starts, if the expression was parsed.
	Line    int     `json:"line,omitempty"`
	Seconds float64 `json:"seconds"`
}

// Usage is what a device, or a link in one direction, was asked to do.
type Usage struct {
	// Name is the device, or the link as "a -> b" or, if half duplex, "a <-> b".
	Name    string  `json:"name"`
	Channel string  `json:"channel,omitempty"`
	Bytes   float64 `json:"bytes,omitempty"`
	// Busy is the seconds for which anything used it, and Tau the most that did at once.
	Busy float64 `json:"busy"`
	Tau  int     `json:"tau"`
}

// Evaluate returns the time of an expression by the tau-Lop model.
//
// A repeated term is evaluated once, whatever the count, unless it shares a link
// or a device with something concurrent. Such terms are followed event by event,
// and it is an error if there are many millions of events.
func (p *Platform) Evaluate(e Expr) (*Result, error) { return p.evaluate(&e, false) }

// LatencyBandwidth returns the time of an expression by the usual simpler model, for
// comparison: a transmission takes its route's latency plus its bytes over the
// route's bandwidth, whatever else is moving.
func (p *Platform) LatencyBandwidth(e Expr) (*Result, error) { return p.evaluate(&e, true) }

// A task is a term that is bound to a platform.
type task struct {
	*Expr
	tasks []task
	route route
	// delay passes first, with no resource held. Then a transmission takes alone
	// on its route, or a computation on its device, if nothing else runs.
	delay, alone float64
	device       int // as a resource, or -1
}

// A resource is a hop or a device. Devices are numbered after the hops.
type resource struct {
	bytes, busy float64
	peak        int

	// owner is the last task that groups found using the resource, in its call number mark.
	mark, owner int

	// tau counts the flows that use the resource, and since is when that last rose from 0.
	tau   int
	since float64
	// While share runs, open flows have no pace yet, and free is the part of the resource's
	// time that is left for them. unsettled says that one of them is held back elsewhere.
	open      int
	free      float64
	unsettled bool
}

type evaluator struct {
	*Platform
	// noContention selects the model of LatencyBandwidth.
	noContention bool
	resources    []resource
	// routes holds the hops of all tasks, end to end.
	routes route
	// marks counts the calls of groups.
	marks int
	// effort is the work left before the evaluation gives up.
	effort int
}

const (
	maxEffort = 60_000_000
	maxDepth  = 100
	// hopEffort is the effort of binding one hop of a route.
	hopEffort = 8
)

func (p *Platform) evaluate(e *Expr, noContention bool) (*Result, error) {
	v := &evaluator{
		Platform:     p,
		noContention: noContention,
		resources:    make([]resource, len(p.hops)+len(p.places)),
		effort:       maxEffort,
	}
	var root task
	err := v.bind(&root, e, 0)
	if err != nil {
		return nil, err
	}
	steps := []task{root}
	if e.op == opSeq {
		steps = root.tasks
	}
	r := &Result{Steps: make([]Step, len(steps))}
	for i := range steps {
		b, err := v.isolated(&steps[i], 1)
		if err != nil {
			return nil, err
		}
		r.Critical.add(b, 1)
		r.Steps[i] = Step{Line: steps[i].at.line(), Seconds: b.total()}
	}
	r.Seconds = r.Critical.total()
	v.report(r)
	return r, nil
}

// bind resolves names and routes.
func (v *evaluator) bind(t *task, e *Expr, depth int) error {
	*t = task{Expr: e, device: -1}
	var err error
	switch {
	case !sound(e.bytes, e.operations, e.seconds) || e.count < 0:
		err = errNumber
	case depth > 3*maxDepth: // a bracket may hold a sequence of concurrent ranges
		err = errors.New("the expression is nested too deeply")
	case e.op == opSend:
		err = v.bindSend(t)
	case e.op == opCompute || e.op == opWork:
		err = v.bindCompute(t)
	case e.op == opWait:
		t.delay = e.seconds
	}
	if err != nil {
		return e.at.wrap(err)
	}
	if len(e.terms) > 0 {
		t.tasks = make([]task, len(e.terms))
	}
	for i := range e.terms {
		err = v.bind(&t.tasks[i], &e.terms[i], depth+1)
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *evaluator) bindSend(t *task) (err error) {
	start := len(v.routes)
	v.routes, err = v.route(v.routes, t.from, t.to)
	if err != nil {
		return err
	}
	t.route = v.routes[start:]
	v.effort -= hopEffort * len(t.route)
	if v.effort < 0 {
		return errors.New("the routes of the expression are too many and too long")
	}
	if !v.noContention {
		t.delay = v.overhead(t.route, t.bytes)
		t.alone = v.alone(t.route, t.bytes)
		return nil
	}
	// The line through an empty transmission and a very large one.
	const large = 1 << 30
	t.delay = v.overhead(t.route, 0) + v.alone(t.route, 0)
	t.alone = (v.overhead(t.route, large) + v.alone(t.route, large) - t.delay) * t.bytes / large
	return nil
}

func (v *evaluator) bindCompute(t *task) error {
	i, err := v.find(t.from)
	if err != nil {
		return err
	}
	place := &v.places[i]
	switch {
	case place.Kind != Device:
		return fmt.Errorf("%s is a %s, and only devices compute", t.from, kindNames[place.Kind])
	case t.op == opCompute:
		t.alone = t.seconds
	case place.Speed == 0 && len(place.Times) == 0:
		return fmt.Errorf("the platform gives no speed for %s", t.from)
	default:
		t.alone = place.Seconds(t.operations, t.bytes)
	}
	t.device = len(v.hops) + i
	return nil
}

// isolated returns the time of a task whose resources nothing else uses meanwhile.
// It records their usage as if the task ran the given number of times.
func (v *evaluator) isolated(t *task, times float64) (b Breakdown, err error) {
	switch t.op {
	case opSeq, opRepeat:
		n := 1.0
		if t.op == opRepeat {
			n = float64(t.count)
		}
		if n*times > largest {
			return b, t.at.wrap(errors.New("the repeat counts multiply to more than 1e30"))
		}
		for i := 0; i < len(t.tasks) && n > 0 && err == nil; i++ {
			var term Breakdown
			term, err = v.isolated(&t.tasks[i], n*times)
			b.add(term, n)
		}
		return b, err
	case opPar:
		for _, group := range v.groups(t.tasks) {
			var term Breakdown
			if len(group) == 1 {
				term, err = v.isolated(&group[0], times)
			} else {
				term, err = v.simulate(&task{Expr: t.Expr, tasks: group}, times)
			}
			if err != nil {
				return b, err
			}
			if term.total() > b.total() {
				b = term
			}
		}
		return b, nil
	}
	return v.simulate(t, times)
}

// groups divides concurrent tasks, by union-find, so that no two groups share a resource.
func (v *evaluator) groups(tasks []task) [][]task {
	v.marks++
	leaders := make([]int, len(tasks))
	leader := func(i int) int {
		for leaders[i] != i {
			leaders[i] = leaders[leaders[i]]
			i = leaders[i]
		}
		return i
	}
	for i := range tasks {
		leaders[i] = i
		v.visit(&tasks[i], func(r *resource) {
			if r.mark == v.marks {
				leaders[leader(i)] = leader(r.owner)
			}
			r.mark = v.marks
			r.owner = i
		})
	}
	groups := make([][]task, len(tasks))
	for i := range tasks {
		groups[leader(i)] = append(groups[leader(i)], tasks[i])
	}
	return slices.DeleteFunc(groups, func(group []task) bool { return group == nil })
}

// visit passes each resource for which a task may contend.
func (v *evaluator) visit(t *task, use func(*resource)) {
	for i := range t.tasks {
		v.visit(&t.tasks[i], use)
	}
	if t.device >= 0 {
		use(&v.resources[t.device])
	}
	if v.noContention {
		return
	}
	for _, h := range t.route {
		use(&v.resources[v.hops[h].resource])
	}
}

// report fills in a result's Links and Devices.
func (v *evaluator) report(r *Result) {
	r.Links = []Usage{}
	r.Devices = []Usage{}
	for i := range v.resources {
		used := &v.resources[i]
		if used.peak == 0 && used.bytes == 0 {
			continue
		}
		u := Usage{Bytes: used.bytes, Busy: math.Min(used.busy, r.Seconds), Tau: used.peak}
		if i >= len(v.hops) {
			u.Name = v.places[i-len(v.hops)].Name
			r.Devices = append(r.Devices, u)
			continue
		}
		h := &v.hops[i]
		arrow := " -> "
		if v.hops[i^1].resource == i {
			arrow = " <-> "
		}
		u.Name = v.places[h.from].Name + arrow + v.places[h.to].Name
		u.Channel = h.channel.Name
		r.Links = append(r.Links, u)
	}
	busiest := func(a, b Usage) int { return cmp.Compare(b.Busy, a.Busy) }
	slices.SortStableFunc(r.Links, busiest)
	slices.SortStableFunc(r.Devices, busiest)
}
