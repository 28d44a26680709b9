// Evaluates a predicate over three columns, and packs the answers 32 rows to a word.
// The later columns are read only for rows that pass the earlier tests.
__kernel void filter_columns(__global const short *days, __global const float *discounts,
                             __global const uchar *quantities, __global uint *selected,
                             short2 period, float least_discount, uchar most_quantity)
{
    int word = get_global_id(0);
    uint bits = 0;
    for (int bit = 0; bit < 32; bit++) {
        int row = 32 * word + bit;
        if (days[row] >= period.x && days[row] < period.y && discounts[row] >= least_discount &&
            quantities[row] <= most_quantity)
            bits |= 1u << bit;
    }
    selected[word] = bits;
}
