// Linear blend skinning: each vertex moves with a weighted mean of four bones' transforms.
typedef struct {
    float position[3], normal[3], weights[4];
} Vertex;

typedef struct {
    float4 rows[3];
} Transform;

float3 apply(const Transform *t, float4 v)
{
    return (float3)(dot(t->rows[0], v), dot(t->rows[1], v), dot(t->rows[2], v));
}

__kernel void skin_vertices(__global const Vertex *vertices, __global const uchar *joints,
                            __global const Transform *bones, __global float *positions, __global float *normals)
{
    size_t i = get_global_id(0);
    __global const Vertex *v = &vertices[i];
    float total = v->weights[0] + v->weights[1] + v->weights[2] + v->weights[3];
    Transform blend = {{(float4)(0.0f), (float4)(0.0f), (float4)(0.0f)}};
    for (int k = 0; k < 4; k++)
        for (int row = 0; row < 3; row++)
            blend.rows[row] += v->weights[k] / total * bones[joints[4 * i + k]].rows[row];
    vstore3(apply(&blend, (float4)(vload3(0, v->position), 1.0f)), i, positions);
    vstore3(normalize(apply(&blend, (float4)(vload3(0, v->normal), 0.0f))), i, normals);
}
