// SELECT count(*), sum(quantity), max(price) ... WHERE day <= last_day GROUP BY customer.
typedef struct {
    uint customer;
    ushort day, quantity;
    uint price;
} Order;

__kernel void group_by(__global const Order *orders, __global uint *counts, __global uint *quantities,
                       __global uint *dearest, ushort last_day)
{
    Order order = orders[get_global_id(0)];
    if (order.day > last_day)
        return;
    atomic_inc(&counts[order.customer]);
    atomic_add(&quantities[order.customer], order.quantity);
    atomic_max(&dearest[order.customer], order.price);
}
