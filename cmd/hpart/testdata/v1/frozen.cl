// The source of the launchers in this folder. They were written by the first release and
// are never regenerated: a user's would not be either.

typedef struct { char tag; float3 at; short range[3]; } item;

kernel void scale(item by, float4 add, global const float *x, global float *y)
{
    size_t i = get_global_id(0);
    y[i] += by.at.z * x[i] + by.range[2] + add.w;
}

// Windows with halos, and every work-item function that a slice has to correct.
kernel void smooth(global const int *in, global int *out, int width)
{
    int x = get_global_id(0), y = get_global_id(1), last = get_global_size(1) - 1;
    out[y * width + x] = in[max(y - 1, 0) * width + x] + in[min(y + 1, last) * width + x] +
                         1000 * get_group_id(1) + 100000 * get_num_groups(1);
}

// Local memory, a partial result for each device, and a merge.
kernel __attribute__((reqd_work_group_size(4, 1, 1)))
void scatter(global const int *to, global int *out, global uint *bins, local int *room, constant int *base)
{
    size_t i = get_local_id(0);
    room[i] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[to[get_global_id(0)]] = room[3 - i] + *base;
    atomic_inc(bins + to[get_global_id(0)] % 2);
}

kernel void shift(read_only image2d_t in, sampler_t s, write_only image2d_t out)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, s, at + (int2)(1, 0)));
}
