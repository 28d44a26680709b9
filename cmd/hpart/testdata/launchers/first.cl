// Parameters of every kind, under names that the host languages reserve.

typedef struct { char tag; float3 at; short range[3]; } item;
typedef union { uint bits; float real; uchar bytes[6]; } word;
typedef struct __attribute__((packed)) { char c; int i; float4 v; } tight;
typedef struct { char c; int far __attribute__((aligned(32))); } spread;
typedef struct {
    item items[2];
    word class;
    tight type;
    spread new;
    union { int one; float other; };
    struct { long deep; } inner;
    enum { LOW, HIGH } level;
    uchar flag;
} nest;

kernel void layout(nest n, global const item *ctx, double8 args, int3 r, global float *range)
{
    range[0] = n.items[1].at.z;
    range[1] = n.class.real;
    range[2] = n.type.c;
    range[3] = n.new.far;
    range[4] = n.one + n.inner.deep + n.level + n.flag;
    range[5] = ctx[1].range[2];
    range[6] = args.s7 + r.z;
}

kernel __attribute__((reqd_work_group_size(4, 1, 1)))
void func(global int *type, local int *new, int N, constant void *hpart, int new_count)
{
    size_t i = get_local_id(0);
    new[i] = type[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    type[get_global_id(0)] = new[3 - i] * N + *(constant int *)hpart + new_count;
}

kernel void program(read_only image2d_t in, sampler_t s, write_only image2d_t out)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, s, at + (int2)(1, 0)));
}

kernel void idle() {}
