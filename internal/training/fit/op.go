package fit

import (
	"hash"
	"hash/crc32"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// lossOp is the graph operation that maps a batch of outputs to the gradient of
// the task's mean loss. Backpropagation starts from it, which lets the loss be
// ordinary Go.
type lossOp struct {
	task  *task
	batch []int // the example in each row
}

func (op *lossOp) Do(values ...gorgonia.Value) (gorgonia.Value, error) {
	width := op.task.outputs
	all := values[0].Data().([]float32)
	result := make([]float32, len(all))
	outputs := make([]float64, width)
	gradient := make([]float64, width)
	for row, example := range op.batch {
		for k := range outputs {
			outputs[k] = float64(all[row*width+k])
		}
		op.task.gradient(example, outputs, gradient)
		for k, g := range gradient {
			result[row*width+k] = float32(g / batchSize)
		}
	}
	return tensor.New(tensor.WithShape(batchSize, width), tensor.WithBacking(result)), nil
}

func (op *lossOp) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return tensor.Shape{batchSize, op.task.outputs}, nil
}

func (*lossOp) Arity() int               { return 1 }
func (*lossOp) Type() hm.Type            { return hm.NewFnType(hm.TypeVariable('a'), hm.TypeVariable('a')) }
func (*lossOp) ReturnsPtr() bool         { return false }
func (*lossOp) CallsExtern() bool        { return false }
func (*lossOp) OverwritesInput() int     { return -1 }
func (*lossOp) String() string           { return "loss gradient" }
func (op *lossOp) WriteHash(h hash.Hash) { h.Write([]byte(op.String())) }
func (op *lossOp) Hashcode() uint32      { return crc32.ChecksumIEEE([]byte(op.String())) }

// DiffWRT and SymDiff end differentiation here: the result is a gradient already.
func (*lossOp) DiffWRT(int) []bool { return []bool{false} }

func (*lossOp) SymDiff(gorgonia.Nodes, *gorgonia.Node, *gorgonia.Node) (gorgonia.Nodes, error) {
	return gorgonia.Nodes{nil}, nil
}
