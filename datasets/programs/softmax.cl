// The softmax of each row of a matrix: its maximum, then a sum, then a scaling.
__kernel void softmax(__global const float *logits, __global float *out, int classes)
{
    size_t start = get_global_id(0) * classes;
    float top = -INFINITY;
    for (int j = 0; j < classes; j++)
        top = fmax(top, logits[start + j]);
    float sum = 0.0f;
    for (int j = 0; j < classes; j++)
        sum += exp(logits[start + j] - top);
    for (int j = 0; j < classes; j++)
        out[start + j] = exp(logits[start + j] - top) / sum;
}
