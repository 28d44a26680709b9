// A field map from MRI echoes: each voxel's phase is unwrapped from echo to echo, and a
// line is fitted to it, weighted by the signal's power.
__kernel void phase_unwrap(__global const float2 *echoes, __global float *frequency,
                           int voxels, int count, float spacing)
{
    int v = get_global_id(0);
    float2 before = echoes[v];
    float phase = 0.0f;
    float weights = dot(before, before), times = 0.0f, phases = 0.0f, squares = 0.0f, products = 0.0f;
    for (int e = 1; e < count; e++) {
        float2 z = echoes[e * voxels + v];
        phase += atan2(z.y * before.x - z.x * before.y, dot(z, before));
        float weight = dot(z, z), time = e * spacing;
        weights += weight;
        times += weight * time;
        phases += weight * phase;
        squares += weight * time * time;
        products += weight * time * phase;
        before = z;
    }
    frequency[v] = (weights * products - times * phases) / (weights * squares - times * times) / (2.0f * M_PI_F);
}
