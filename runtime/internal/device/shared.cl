// Tries what a rewritten kernel does on a device that works in place: it reads and writes
// memory that lies at a distance from its buffer. It touches nothing unless the buffer is
// where the host has it, and so cannot crash a driver that has addresses of its own.
kernel void hpart_reach(global char *anchor, constant char *constant_anchor, ulong address, long distance)
{
    if ((ulong)anchor != address || (ulong)constant_anchor != address)
        return;
    global uint *far = (global uint *)(anchor + distance);
    far[2] = far[0] + ((constant uint *)(constant_anchor + distance))[1];
}
