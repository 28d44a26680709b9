// The number of Collatz steps that take each number of a range to 1.
__kernel void collatz(__global ushort *steps, ulong first)
{
    ulong x = first + get_global_id(0);
    ushort count = 0;
    while (x != 1) {
        x = x & 1 ? 3 * x + 1 : x >> 1;
        count++;
    }
    steps[get_global_id(0)] = count;
}
