package hpart

import "testing"

const choiceSource = `
kernel void saxpy(int n, float a, global const float *x, global float *y) {
	int i = get_global_id(0);
	if (i < n)
		y[i] += a * x[i];
}
kernel void stencil(int n, float a, global const float *x, global float *y) {
	int i = get_global_id(0), j = get_global_id(1), at = j * n + i;
	if (i > 0 && j > 0 && i < n - 1 && j < n - 1)
		y[at] = a * (x[at - 1] + x[at + 1] + x[at - n] + x[at + n]);
}
kernel void square(int n, float a, global const float *x, global float *y) {
	int i = get_global_id(0), j = get_global_id(1);
	float sum = 0;
	for (int k = 0; k < n; k++)
		sum += x[j * n + k] * x[k * n + i];
	y[j * n + i] = a * sum;
}`

// BenchmarkChoice times a call on a CPU and a device with its own memory, from
// checking its arguments to having its split, or its plan too.
func BenchmarkChoice(b *testing.B) {
	c := open(b, Options{Discrete: true, InPlace: "first"})
	const side = 32
	program, x, y := compile(b, choiceSource).program, make([]float32, side*side), make([]float32, side*side)
	for _, name := range []string{"saxpy", "stencil", "square"} {
		kernel, r, n := program.Kernel(name), Range2D(side, side), int32(side)
		if name == "saxpy" {
			r, n = Range1D(len(x)), int32(len(x))
		}
		args := []Arg{Value(n), Value(float32(2)), Buffer(x), Buffer(y)}
		choose := func(again bool) func() {
			return func() {
				call := must(c.prepare(kernel, r, args))
				if again {
					call.makeKey()
					call.remember(must(call.choose(nil)))
				} else if _, _, err := call.decide(); err != nil {
					b.Fatal(err)
				}
				call.release()
			}
		}
		measure(b, name+"/split", func() {
			call := must(c.prepare(kernel, r, args))
			call.fitBackends(false)
			ch := &chooser{call: call, choice: new(choice), usable: []int{0, 1}}
			ch.chooseLocal(commonGroup)
			must(ch.shares(ch.request()))
			call.release()
		})
		measure(b, name+"/new", choose(true))
		mustDo(c.Run(kernel, r, args...))
		measure(b, name+"/repeated", choose(false))
	}
}
