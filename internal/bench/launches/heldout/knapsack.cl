#define ITEMS 32
#define ROOM 47

// The best value of many small knapsacks, each with its own table in private memory.
// An item's byte has its weight in the low three bits, less one, and its value above them.
kernel void knapsack(global const uchar *items, global ushort *values)
{
    size_t i = get_global_id(0);
    int best[ROOM + 1];
    for (int room = 0; room <= ROOM; room++)
        best[room] = 0;
    for (int k = 0; k < ITEMS; k++) {
        int item = items[ITEMS * i + k], weight = (item & 7) + 1;
        for (int room = ROOM; room >= weight; room--)
            best[room] = max(best[room], best[room - weight] + (item >> 3));
    }
    values[i] = best[ROOM];
}
