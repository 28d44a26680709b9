// The held-out kernels, on which no rule of the runtime was tuned. They take the same
// arguments as those in kernels.cl, but n is any multiple of 256.

// Bound by memory, and reads from the far end of x.
kernel void mirror(uint n, global const uint *x, global uint *y) {
	uint i = get_global_id(0);
	y[i] = rotate(x[n - 1 - i], 9u);
}

// Bound by memory, with a halo on one side.
kernel void trend(uint n, global const uint *x, global uint *y) {
	long i = get_global_id(0);
	y[i] = 3 * x[i] - 3 * x[max(i - 200, 0L)] + x[max(i - 400, 0L)];
}

// A little arithmetic for each word: the parity of its bits under 12 masks.
kernel void parities(uint n, global const uint *x, global uint *y) {
	size_t i = get_global_id(0);
	uint v = x[i], bits = v << 12;
	for (uint k = 0; k < 12; k++)
		bits |= (popcount(v & 0x9e3779b9u * (k + 1)) & 1) << k;
	y[i] = bits;
}

// Bound by arithmetic, with a branch on the data: x to the power of itself, modulo a prime.
kernel void tower(uint n, global const uint *x, global uint *y) {
	size_t i = get_global_id(0);
	uint base = x[i] % 65521, power = 1;
	for (uint exponent = x[i]; exponent != 0; exponent >>= 1) {
		if (exponent & 1)
			power = power * base % 65521;
		base = base * base % 65521;
	}
	y[i] = x[i] ^ power;
}

// Reads where the data points, anywhere in x.
kernel void chase(uint n, global const uint *x, global uint *y) {
	size_t i = get_global_id(0);
	y[i] = x[mul_hi(x[i], n)] + x[i];
}

// A histogram of last digits. Its ten bins share a cache line, for which cores would fight.
kernel void digits(uint n, global const uint *x, global uint *y) {
	atomic_inc(&y[x[get_global_id(0)] % 10]);
}

// For simulated loops: a step on a grid of n by n points that reads two rows ahead, one on
// n by n by n points with halos of three planes, and the distance to the farthest of n points.
kernel void upwind(uint n, global const uint *x, global uint *y) {
	long i = get_global_id(0), last = (long)n * n - 1;
	y[i] = 3 * x[i] - 4 * x[min(i + n, last)] + x[min(i + 2L * n, last)];
}

kernel void deep(uint n, global const uint *x, global uint *y) {
	long i = get_global_id(0), plane = (long)n * n, last = plane * n - 1;
	y[i] = x[max(i - 3 * plane, 0L)] + x[max(i - n, 0L)] - 4 * x[i] + x[min(i + n, last)] + x[min(i + 3 * plane, last)];
}

kernel void farthest(uint n, global const float4 *x, global float4 *y) {
	float4 own = x[get_global_id(0)];
	float most = 0;
	for (uint k = 0; k < n; k++)
		most = fmax(most, dot(x[k] - own, x[k] - own));
	y[get_global_id(0)] = (float4)(own.xyz, sqrt(most));
}
