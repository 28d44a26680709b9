// Conjugate gradients on a matrix in compressed rows. The scalars stay in buffers, so the host never waits.

#define GROUP 256
#define EACH 16

kernel void product(global const int *starts, global const int *columns, global const float *values,
                    global const float *p, global float *q)
{
    int row = get_global_id(0);
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++)
        sum += values[k] * p[columns[k]];
    q[row] = sum;
}

float group_sum(local float *room, float own)
{
    int id = get_local_id(0);
    room[id] = own;
    for (int step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < step)
            room[id] += room[id + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return room[0];
}

// Each work-group sums GROUP * EACH products.
kernel void partial_dots(global const float *a, global const float *b, global float *partials)
{
    local float room[GROUP];
    int first = get_group_id(0) * GROUP * EACH + get_local_id(0);
    float sum = 0;
    for (int k = 0; k < EACH; k++)
        sum += a[first + k * GROUP] * b[first + k * GROUP];
    sum = group_sum(room, sum);
    if (get_local_id(0) == 0)
        partials[get_group_id(0)] = sum;
}

// One work-group.
kernel void total(int count, global const float *partials, global float *result)
{
    local float room[GROUP];
    float sum = 0;
    for (int k = get_local_id(0); k < count; k += GROUP)
        sum += partials[k];
    sum = group_sum(room, sum);
    if (get_global_id(0) == 0)
        *result = sum;
}

kernel void advance(global const float *rr, global const float *pq, global const float *p, global const float *q,
                    global float *x, global float *r)
{
    int i = get_global_id(0);
    float alpha = *rr / *pq;
    x[i] += alpha * p[i];
    r[i] -= alpha * q[i];
}

kernel void redirect(global const float *rr, global const float *next_rr, global const float *r, global float *p)
{
    int i = get_global_id(0);
    p[i] = r[i] + *next_rr / *rr * p[i];
}
