#define COUNT 32

// Spearman's correlation of two series of 32 samples, with a work-group for each pair of series.
kernel void rank_correlation(global const float2 *samples, global float *correlations)
{
    local float2 series[COUNT];
    local int squares[COUNT];
    int own = get_local_id(0), gap = 0;
    float2 mine = samples[get_global_id(0)];
    series[own] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < COUNT; k++)
        gap += (series[k].x < mine.x) - (series[k].y < mine.y);
    squares[own] = gap * gap;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own == 0) {
        int sum = 0;
        for (int k = 0; k < COUNT; k++)
            sum += squares[k];
        correlations[get_group_id(0)] = 1 - 6.0f * sum / (COUNT * (COUNT * COUNT - 1));
    }
}
