package workload

import (
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/hpart/hpart/compiler/artifact"
	hpart "github.com/hpart/hpart/runtime"
)

// A Launch is a workload at one size.
type Launch struct {
	// Global has a number for each dimension. Local is empty if it is left open.
	Global, Local []int64
	// Args has one entry for each of the kernel's parameters.
	Args []Arg
}

// An Arg is one argument of a launch.
type Arg struct {
	Param *artifact.Param
	// Text and Data are a value, for people and for the kernel.
	Text string
	Data []byte
	// Bytes is the size of a buffer, an image or local memory.
	Bytes int64
	// Image is nil unless the argument is an image.
	Image *hpart.ImageLayout

	pattern pattern
	lanes   []lane
	stride  int64 // bytes an element
}

// HasContents reports whether the argument is a buffer or an image.
func (a *Arg) HasContents() bool { return a.Param.IsBuffer() || a.Param.Kind == artifact.Image }

// IsOutput reports whether the argument is a buffer or an image that the kernel may write.
func (a *Arg) IsOutput() bool {
	return a.HasContents() && a.Param.Kind != artifact.Constant && !a.Param.ReadOnly
}

// Bytes returns the total size of the launch's buffers and images.
func (l *Launch) Bytes() int64 {
	var total int64
	for _, a := range l.Args {
		if a.HasContents() {
			total += a.Bytes
		}
	}
	return total
}

// At works out the launch of the workload's kernel at size n.
func (w *Workload) At(kernel *artifact.Kernel, n int64) (*Launch, error) {
	launch, err := w.at(kernel, n)
	if err != nil {
		return nil, fmt.Errorf("at size %d: %w", n, err)
	}
	return launch, nil
}

func (w *Workload) at(kernel *artifact.Kernel, n int64) (*Launch, error) {
	variables := scope{"n": int(n), "N": int(n)}
	for _, let := range w.lets {
		value, err := variables.one(let.value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", let.name, err)
		}
		variables[let.name] = value
	}
	launch := &Launch{}
	if err := w.setRange(launch, variables); err != nil {
		return nil, err
	}
	formulas := map[string]string{}
	for _, arg := range w.args {
		if !slices.ContainsFunc(kernel.Params, func(p artifact.Param) bool { return p.Name == arg.name }) {
			return nil, fmt.Errorf("the kernel %s has no parameter %s", kernel.Name, arg.name)
		}
		formulas[arg.name] = arg.value
	}
	for i := range kernel.Params {
		param := &kernel.Params[i]
		formula, ok := formulas[param.Name]
		if !ok {
			return nil, fmt.Errorf("[args] has no line for the parameter %s", param.Name)
		}
		arg, err := newArg(param, formula, variables)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", param.Name, err)
		}
		launch.Args = append(launch.Args, arg)
	}
	return launch, nil
}

func (w *Workload) setRange(launch *Launch, variables scope) (err error) {
	launch.Global, err = variables.counts(w.global, true)
	if err != nil {
		return fmt.Errorf("global: %w", err)
	}
	if len(launch.Global) > 3 {
		return errors.New("global: a range has at most three dimensions")
	}
	if w.local == "" {
		return nil
	}
	launch.Local, err = variables.counts(w.local, true)
	if err != nil {
		return fmt.Errorf("local: %w", err)
	}
	divides := func(global, local int64) bool { return global%local == 0 }
	if !slices.EqualFunc(launch.Global, launch.Local, divides) {
		return fmt.Errorf("the local size %v does not divide the range %v", launch.Local, launch.Global)
	}
	return nil
}

func newArg(param *artifact.Param, formula string, variables scope) (Arg, error) {
	arg := Arg{Param: param}
	if param.Kind != artifact.Value && param.Kind != artifact.Local && !arg.HasContents() {
		return arg, fmt.Errorf("a workload cannot pass a parameter of kind %s", param.Kind)
	}
	arg.lanes = lanesOf(param.Type, 0)
	arg.stride = max(param.Type.Size, 1)
	values, err := variables.list(formula)
	if err != nil {
		return arg, err
	}
	if param.Kind == artifact.Value {
		return arg, arg.setValue(values)
	}
	contents, ok := values[0].(pattern)
	ok = ok && len(values) == 1
	if param.Kind == artifact.Image {
		if err := arg.setImage(contents.image); err != nil {
			return arg, err
		}
	}
	switch {
	case param.Kind == artifact.Image && !ok:
		return arg, errors.New("an image wants one value")
	case param.Kind == artifact.Local && (!ok || !contents.local):
		return arg, errors.New("local memory wants local(count)")
	case param.IsBuffer() && (!ok || contents.local || contents.image != nil):
		return arg, errors.New("a buffer wants contents, such as zeros(n) or uniform(n, 0, 1)")
	case contents.count > maxCount/arg.stride:
		return arg, errors.New("the buffer is larger than 2^40 bytes")
	}
	arg.pattern = contents
	arg.Bytes = contents.count * arg.stride
	return arg, nil
}

// setValue takes a number for each lane, or one for all.
func (a *Arg) setValue(values []any) error {
	if len(values) != 1 && len(values) != len(a.lanes) {
		return fmt.Errorf("want %d numbers, not %d%s", len(a.lanes), len(values), commaHint)
	}
	a.Data = make([]byte, a.stride)
	var texts []string
	for i, l := range a.lanes {
		value := values[i%len(values)]
		if err := l.setExactly(a.Data, value); err != nil {
			return err
		}
		texts = append(texts, fmt.Sprint(value))
	}
	a.Text = strings.Join(texts, ",")
	return nil
}

// Fill writes a buffer's initial contents, which depend only on its name and
// formula, to the a.Bytes bytes of buffer.
func (a *Arg) Fill(buffer []byte) {
	inStretches(a.pattern.count, a.stride, func(first, end int64) { a.fill(buffer[first*a.stride:end*a.stride], first) })
}

// Part returns some whole elements of what Fill writes.
func (a *Arg) Part(offset, size int64) []byte {
	part := make([]byte, size)
	a.fill(part, offset/a.stride)
	return part
}

// fill writes the elements from first on.
func (a *Arg) fill(part []byte, first int64) {
	if clear(part); a.pattern.at == nil {
		return
	}
	name := fnv.New64a()
	_, _ = name.Write([]byte(a.Param.Name))
	seed := name.Sum64()
	for i, l := range a.lanes {
		for element := range int64(len(part)) / a.stride {
			l.set(part[element*a.stride:], a.pattern.at(seed, first+element, i))
		}
	}
}
