typedef struct {
    uint customer, product;
    uint cents, quantity;
    ushort day, discount, tax, region;
} order;

// Prices records of 24 bytes in 64-bit integers, and marks those of one season.
kernel void order_totals(global const order *orders, global ulong *totals, global uchar *in_season,
                         uint first_day, uint last_day)
{
    size_t i = get_global_id(0);
    order o = orders[i];
    totals[i] = (ulong)o.cents * o.quantity * (1024 - o.discount) * (1024 + o.tax) >> 20;
    in_season[i] = o.day >= first_day && o.day <= last_day;
}
