// The held-out kernels, on which no rule of the runtime was tuned. They take the same
// arguments as those in kernels.cl, but n is any multiple of 256.

// Bound by memory, and writes what it read.
kernel void blend(uint n, global const uint *x, global uint *y) {
	size_t i = get_global_id(0);
	y[i] = (y[i] >> 1) + (x[i] ^ 0x5bd1e995u);
}

// Bound by memory, with narrow halos.
kernel void peak(uint n, global const uint *x, global uint *y) {
	long i = get_global_id(0);
	y[i] = max(max(x[max(i - 32, 0L)], x[i]), x[min(i + 32, n - 1L)]) - (uint)i;
}

#define SHIFT(v) ((v) ^= (v) << 13, (v) ^= (v) >> 17, (v) ^= (v) << 5)

// A little arithmetic for each word.
kernel void jumble(uint n, global const uint *x, global uint *y) {
	size_t i = get_global_id(0);
	uint v = x[i];
	SHIFT(v), SHIFT(v), SHIFT(v), SHIFT(v);
	y[i] = v;
}

// Bound by arithmetic, in a loop whose length depends on the data.
kernel void divisor(uint n, global const uint *x, global uint *y) {
	uint i = get_global_id(0), a = x[i] | 1, b = i % 4093 + 1;
	while (b != 0) {
		uint rest = a % b;
		a = b;
		b = rest;
	}
	y[i] = x[i] + a;
}

// Reads with a stride, from all of x.
kernel void flip(uint n, global const uint *x, global uint *y) {
	uint i = get_global_id(0);
	y[i] = x[i % 256 * (n / 256) + i / 256];
}

// Atomics on sixteen cache lines.
kernel void bins(uint n, global const uint *x, global uint *y) {
	uint v = x[get_global_id(0)];
	atomic_add(&y[v >> 24], v & 7);
}

// For simulated loops: a step on a grid of n by n points with halos of four rows, one
// on n by n by n points with halos of two planes, and distances between n points.
kernel void wide(uint n, global const uint *x, global uint *y) {
	long i = get_global_id(0), last = (long)n * n - 1;
	y[i] = x[max(i - 4L * n, 0L)] + x[max(i - n, 0L)] + x[i] + x[min(i + n, last)] + x[min(i + 4L * n, last)];
}

kernel void wave(uint n, global const uint *x, global uint *y) {
	long i = get_global_id(0), plane = (long)n * n, last = plane * n - 1;
	y[i] += x[max(i - 2 * plane, 0L)] + x[max(i - plane, 0L)] + x[i] + x[min(i + plane, last)] + x[min(i + 2 * plane, last)];
}

kernel void spread(uint n, global const float4 *x, global float4 *y) {
	float4 own = x[get_global_id(0)], sum = 0;
	for (uint k = 0; k < n; k++)
		sum += fabs(x[k] - own);
	y[get_global_id(0)] = sum;
}
