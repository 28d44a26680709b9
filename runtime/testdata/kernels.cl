kernel void saxpy(float a, global const float *x, global float *y) {
	size_t i = get_global_id(0);
	y[i] = a * x[i] + y[i];
}

kernel void add(global const int *a, global const int *b, global int *sum) {
	size_t i = get_global_id(0);
	sum[i] = a[i] + b[i];
}

kernel void wide(global const int *in, global int *out) {
	size_t i = get_global_id(0);
	((global int16 *)out)[i] = ((global const int16 *)in)[i] + 1;
}

kernel void odd_only(global const int *in, global int *out) {
	size_t i = get_global_id(0);
	if (in[i] & 1)
		out[3 * i] = in[i];
}

kernel void transpose(global const int *in, global int *out) {
	size_t x = get_global_id(0), y = get_global_id(1);
	out[x * get_global_size(1) + y] = in[y * get_global_size(0) + x];
}

kernel void lookup(global const int *table, constant int *bias, int n, global int *out) {
	size_t i = get_global_id(0);
	out[i] = table[(uint)(i * 2654435761u) % n] + bias[i % 16];
}

kernel void scatter(global const int *to, global const int *in, global int *out) {
	size_t i = get_global_id(0);
	out[to[i]] = in[i];
}

kernel void histogram(global const uint *in, global int *bins, global int *least) {
	uint value = in[get_global_id(0)];
	atomic_inc(&bins[value % 64]);
	atomic_min(least, (int)value);
}

// Each work-item reads a cell that none writes, but only the data says so.
kernel void far_read(global const uint *hint, int n, global int *cells) {
	size_t i = get_global_id(0);
	cells[2 * i] = cells[hint[i] % n | 1];
}

kernel void tickets(global int *next, global int *taken) {
	taken[atomic_inc(next)] = 1;
}

kernel void group_sums(global const int *in, local int *part, global int *sums) {
	size_t l = get_local_id(0);
	part[l] = in[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	if (l == 0) {
		int sum = get_num_groups(0);
		for (size_t j = 0; j < get_local_size(0); j++)
			sum += part[j];
		sums[get_group_id(0)] = sum;
	}
}

kernel void rows(global const int *start, global const int *values, global int *sums) {
	size_t row = get_global_id(0);
	int sum = 0;
	for (int j = start[row]; j < start[row + 1]; j++)
		sum += values[j];
	sums[row] = sum;
}

kernel void optional(global const int *maybe, global int *out) {
	size_t i = get_global_id(0);
	out[i] = maybe ? maybe[i] : -7;
}
