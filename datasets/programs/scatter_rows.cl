// Gathers each row from four columns, and writes it as a record at its rank in a new order.
typedef struct {
    long key;
    float amount;
    short day;
    uchar flags[2];
} Record;

__kernel void scatter_rows(__global const long *keys, __global const float *amounts, __global const short *days,
                           __global const uchar2 *flags, __global const int *ranks, __global Record *records)
{
    int row = get_global_id(0);
    Record record = {keys[row], amounts[row], days[row], {flags[row].x, flags[row].y}};
    records[ranks[row]] = record;
}
