package fit

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/hpart/hpart/internal/network"
)

const batchSize = 128

// A task is a network to train.
type task struct {
	inputs [][]float64
	// hidden has the widths of the layers between the inputs and the outputs.
	hidden  []int
	outputs int
	// gradient stores the derivative of example i's loss by each output.
	gradient func(i int, outputs, gradient []float64)
	steps    int
	noise    float64
	seed     [2]uint64
}

// trainNetwork descends the task's loss in shuffled batches. The inputs get
// noise: a program's launches lie close together, and the network should
// not be able to tell programs apart by a hair.
func trainNetwork(t task) (network.Network, error) {
	random := rand.New(rand.NewPCG(t.seed[0], t.seed[1]))
	width := len(t.inputs[0])
	loss := &lossOp{task: &t, batch: make([]int, batchSize)}
	g, err := newGraph(slices.Concat([]int{width}, t.hidden, []int{t.outputs}), loss, random)
	if err != nil {
		return nil, fmt.Errorf("building the network: %w", err)
	}
	defer func() { _ = g.machine.Close() }() // frees nothing that could fail on a CPU

	// A small sweep has been learnt by heart long before the usual number of steps.
	steps := cmp.Or(t.steps, min(usualSteps, 50+len(t.inputs)))
	var order []int
	for step := range steps {
		for row := range loss.batch {
			if len(order) == 0 {
				order = random.Perm(len(t.inputs))
			}
			loss.batch[row] = order[0]
			order = order[1:]
			for j, x := range t.inputs[loss.batch[row]] {
				g.batch[row*width+j] = float32(x + t.noise*random.NormFloat64())
			}
		}
		if err := g.machine.RunAll(); err != nil {
			return nil, fmt.Errorf("training the network: %w", err)
		}
		rate := firstRate * (1 + math.Cos(math.Pi*float64(step)/float64(steps))) / 2
		for _, p := range g.parameters {
			p.update(step+1, rate)
		}
		g.machine.Reset()
	}
	return g.network(), nil
}

// A graph is a network and its gradient, for one batch.
type graph struct {
	graph   *gorgonia.ExprGraph
	machine gorgonia.VM
	batch   []float32
	// parameters has each layer's weights, then its bias.
	parameters []*parameter
}

// A parameter is a matrix that training changes, with a column for each output.
type parameter struct {
	node             *gorgonia.Node
	values           []float32
	gradient         gorgonia.Value
	mean, meanSquare []float64
	decay            float64
}

// building is held while a graph is built: the library shares its constants, and
// writes to them, between all graphs.
var building sync.Mutex

func newGraph(widths []int, loss *lossOp, random *rand.Rand) (*graph, error) {
	building.Lock()
	defer building.Unlock()
	g := &graph{graph: gorgonia.NewGraph(), batch: make([]float32, batchSize*widths[0])}
	x := g.matrix("inputs", batchSize, g.batch)
	// A product with ones adds a bias several times faster than a broadcast does.
	ones := g.matrix("ones", batchSize, slices.Repeat([]float32{1}, batchSize))
	for i := range len(widths) - 1 {
		last := i == len(widths)-2
		// The library's initialisers ignore seeds. The last layer starts near zero,
		// so that training starts from the prior.
		spread := 0.7 / math.Sqrt(float64(widths[i]))
		if last {
			spread /= 20
		}
		weights := g.parameter(widths[i], widths[i+1], weightDecay)
		bias := g.parameter(1, widths[i+1], 0)
		for j := range weights.values {
			weights.values[j] = float32(spread * random.NormFloat64())
		}
		var err error
		x, err = layer(x, ones, weights.node, bias.node, !last)
		if err != nil {
			return nil, err
		}
	}

	slope, err := gorgonia.ApplyOp(loss, x)
	if err != nil {
		return nil, err
	}
	var nodes gorgonia.Nodes
	for _, p := range g.parameters {
		nodes = append(nodes, p.node)
	}
	gradients, err := gorgonia.Backpropagate(gorgonia.Nodes{x}, gorgonia.Nodes{slope}, nodes)
	if err != nil {
		return nil, err
	}
	for i, p := range g.parameters {
		gorgonia.Read(gradients[i], &p.gradient)
	}
	g.machine = gorgonia.NewTapeMachine(g.graph)
	return g, nil
}

func layer(x, ones, weights, bias *gorgonia.Node, tanh bool) (*gorgonia.Node, error) {
	product, err := gorgonia.Mul(x, weights)
	if err != nil {
		return nil, err
	}
	offset, err := gorgonia.Mul(ones, bias)
	if err != nil {
		return nil, err
	}
	sum, err := gorgonia.Add(product, offset)
	if err != nil || !tanh {
		return sum, err
	}
	return gorgonia.Tanh(sum)
}

// matrix returns a node whose value is the given storage.
func (g *graph) matrix(name string, rows int, values []float32) *gorgonia.Node {
	value := tensor.New(tensor.WithShape(rows, len(values)/rows), tensor.WithBacking(values))
	return gorgonia.NewMatrix(g.graph, tensor.Float32,
		gorgonia.WithName(name), gorgonia.WithShape(rows, len(values)/rows), gorgonia.WithValue(value))
}

func (g *graph) parameter(rows, columns int, decay float64) *parameter {
	n := rows * columns
	p := &parameter{values: make([]float32, n), mean: make([]float64, n), meanSquare: make([]float64, n), decay: decay}
	p.node = g.matrix(fmt.Sprint("parameter", len(g.parameters)), rows, p.values)
	g.parameters = append(g.parameters, p)
	return p
}

// update takes one step of Adam with decoupled weight decay, which the library's
// solvers lack.
func (p *parameter) update(step int, rate float64) {
	const meanKeeps, squareKeeps = 0.9, 0.99
	meanScale := 1 / (1 - math.Pow(meanKeeps, float64(step)))
	squareScale := 1 / (1 - math.Pow(squareKeeps, float64(step)))
	for i, narrow := range p.gradient.Data().([]float32) {
		g := float64(narrow)
		p.mean[i] += (1 - meanKeeps) * (g - p.mean[i])
		p.meanSquare[i] += (1 - squareKeeps) * (g*g - p.meanSquare[i])
		direction := p.mean[i] * meanScale / (math.Sqrt(p.meanSquare[i]*squareScale) + 1e-8)
		p.values[i] -= float32(rate * (direction + p.decay*float64(p.values[i])))
	}
}

// network returns the weights in the form that inference uses.
func (g *graph) network() network.Network {
	var n network.Network
	for pair := range slices.Chunk(g.parameters, 2) {
		weights, bias := pair[0].values, pair[1].values
		l := network.Layer{Bias: slices.Clone(bias)}
		for out := range bias {
			for j := out; j < len(weights); j += len(bias) {
				l.Weights = append(l.Weights, weights[j])
			}
		}
		n = append(n, l)
	}
	return n
}
