// The kernels of the adaptation and subset benchmarks. Each has n work-items and two
// buffers of n words, with n a power of two, and is exact on any device.

#define WIDTH 1024

// Bound by memory.
kernel void scale(uint n, global const uint *x, global uint *y) {
	size_t i = get_global_id(0);
	y[i] = 3 * x[i] + 1;
}

// Bound by memory, with halos.
kernel void stencil(uint n, global const uint *x, global uint *y) {
	long i = get_global_id(0);
	y[i] = x[max(i - WIDTH, 0L)] + x[max(i - 1, 0L)] + x[min(i + 1, n - 1L)] + x[min(i + WIDTH, n - 1L)];
}

#define ROUND(v) ((v) = ((v) ^ ((v) >> 15)) * 0x2c1b3c6du + 0x9e3779b9u)
#define FOUR(v) (ROUND(v), ROUND(v), ROUND(v), ROUND(v))

// A CPU is bound by arithmetic, and a GPU by its link.
kernel void stir(uint n, global const uint *x, global uint *y) {
	size_t i = get_global_id(0);
	uint v = x[i];
	FOUR(v), FOUR(v), FOUR(v), FOUR(v);
	y[i] = v;
}

// Bound by arithmetic.
kernel void churn(uint n, global const uint *x, global uint *y) {
	size_t i = get_global_id(0);
	uint v = x[i];
	for (int k = 0; k < 16; k++)
		FOUR(v);
	y[i] = v;
}

// Every device needs all of x.
kernel void gather(uint n, global const uint *x, global uint *y) {
	uint i = get_global_id(0);
	y[i] = x[i * 40503u & (n - 1)];
}

// Cores take one cache line from each other.
kernel void tally(uint n, global const uint *x, global uint *y) {
	atomic_inc(&y[x[get_global_id(0)] >> 28]);
}

// For simulated loops: a step on a grid of n by n by n points, and one of n bodies.
kernel void volume(uint n, global const uint *x, global uint *y) {
	long i = get_global_id(0), plane = (long)n * n, last = plane * n - 1;
	y[i] = x[max(i - plane, 0L)] + x[max(i - n, 0L)] + x[i] + x[min(i + n, last)] + x[min(i + plane, last)];
}

kernel void bodies(uint n, global const float4 *x, global float4 *y) {
	float4 own = x[get_global_id(0)], pull = 0;
	for (uint k = 0; k < n; k++) {
		float4 d = x[k] - own;
		pull += d * rsqrt(dot(d, d) + 1);
	}
	y[get_global_id(0)] = own + pull;
}
