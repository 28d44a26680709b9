// One generation of Conway's Life on a torus, 64 cells to a word. Neighbours are
// counted for a whole word at once, in three planes of bits.
void count(ulong neighbours, ulong *ones, ulong *twos, ulong *crowded)
{
    ulong carry = *ones & neighbours;
    *ones ^= neighbours;
    *crowded |= *twos & carry;
    *twos ^= carry;
}

__kernel void life_bits(__global const ulong *cells, __global ulong *next, int words, int rows)
{
    int x = get_global_id(0), y = get_global_id(1);
    int left = x == 0 ? words - 1 : x - 1, right = x == words - 1 ? 0 : x + 1;
    ulong ones = 0, twos = 0, crowded = 0;
    for (int dy = -1; dy <= 1; dy++) {
        __global const ulong *row = cells + (y + dy + rows) % rows * words;
        count(row[x] << 1 | row[left] >> 63, &ones, &twos, &crowded);
        count(row[x] >> 1 | row[right] << 63, &ones, &twos, &crowded);
        if (dy != 0)
            count(row[x], &ones, &twos, &crowded);
    }
    next[y * words + x] = twos & ~crowded & (ones | cells[y * words + x]);
}
