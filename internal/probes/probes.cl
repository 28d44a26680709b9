// Each probe does one kind of work. No result equals `never`, so that most store
// nothing, but no compiler can tell.

kernel void empty(float never) {}

// Eight operations a trip. The chains differ, so that they are not made one vector.
kernel void looped(global float *out, float never, int trips)
{
	float a = get_global_id(0) * 0x1p-32f, b = a + 0.25f, c = a + 0.5f, d = a + 0.75f;
	for (int t = 0; t < trips; t++) {
		a = a * 0.5f + 0.25f;
		b = 0.75f - b * 0.25f;
		c = c * a + 0.125f;
		d = 0.5f - d * b;
	}
	if (c + d == never)
		out[0] = c;
}

#define TWICE(x) x x

// 256 operations.
kernel void flat(global float *out, float never)
{
	float a = get_global_id(0) * 0x1p-32f, b = a + 0.25f, c = a + 0.5f, d = a + 0.75f;
	TWICE(TWICE(TWICE(TWICE(TWICE(
		a = a * 0.5f + 0.25f; b = 0.75f - b * 0.25f; c = c * a + 0.125f; d = 0.5f - d * b;)))))
	if (c + d == never)
		out[0] = c;
}

// Three calls a trip.
kernel void special(global float *out, float never, int trips)
{
	float a = get_global_id(0) * 0x1p-32f, b = a + 0.25f, c = a + 0.5f;
	for (int t = 0; t < trips; t++) {
		a = exp(-a);
		b = log(b + 1.5f);
		c = sin(c + 0.5f);
	}
	if (a + b + c == never)
		out[0] = c;
}

// Each work-item reads 16 bytes. A few share an element of out, so that pieces of
// the range need no merge.
kernel void load(global const int4 *in, global float *out, float never)
{
	int4 z = in[get_global_id(0)];
	if ((z.x | z.y | z.z | z.w) == (int)never)
		out[get_global_id(0) / 4096] = never;
}

// Each work-item writes 16 bytes.
kernel void store(global int4 *out) { out[get_global_id(0)] = (int4)(1); }

kernel void copy(global const int4 *in, global int4 *out) { out[get_global_id(0)] = in[get_global_id(0)]; }

// The range reads all of `in`, whose length is a power of two, in each pass.
kernel void reload(global const int4 *in, global float *out, float never, uint mask, int passes)
{
	int4 z = 0;
	for (int pass = 0; pass < passes; pass++)
		z |= in[((uint)get_global_id(0) + pass * 0x9e3779u * 256) & mask];
	if ((z.x | z.y | z.z | z.w) == (int)never)
		out[0] = never;
}
