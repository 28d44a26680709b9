// A bucket model of soil: each cell walks through the days, and what overflows runs off.
kernel void soil_water(global const float *rain, global float *stored, global float *runoff,
                       int cells, int days, float capacity)
{
    int cell = get_global_id(0);
    float water = stored[cell];
    for (int day = 0; day < days; day++) {
        water = 0.95f * water + rain[day * cells + cell];
        runoff[day * cells + cell] = fmax(water - capacity, 0.0f);
        water = fmin(water, capacity);
    }
    stored[cell] = water;
}
