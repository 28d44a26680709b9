// Filters and decimates a complex signal. A work-group copies its stretch to local memory first.
__kernel void complex_fir(__global const float2 *signal, __constant float2 *taps, __global float2 *filtered,
                          __local float2 *stretch, int length, int decimation)
{
    int size = get_local_size(0);
    event_t copied = async_work_group_copy(stretch, signal + get_group_id(0) * size * decimation,
                                           (size - 1) * decimation + length, 0);
    wait_group_events(1, &copied);
    __local const float2 *own = stretch + get_local_id(0) * decimation;
    float2 sum = 0.0f;
    for (int k = 0; k < length; k++) {
        float2 tap = taps[length - 1 - k];
        sum += tap.x * own[k] + tap.y * (float2)(-own[k].y, own[k].x);
    }
    filtered[get_global_id(0)] = sum;
}
