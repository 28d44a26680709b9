typedef struct { uchar kind; float3 centre; } shape;
typedef struct __attribute__((packed)) { char tag; int value; } entry;
typedef union { uint bits; float real; } word;

kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void shapes(global const shape *in, global word *out, local float4 *tile, int N, float8 type) {}

kernel void draw_all(constant entry *class, global void *raw, sampler_t s, write_only image2d_t canvas) {}
