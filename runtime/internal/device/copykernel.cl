// Copies up to eight strips between the host's memory and the device's buffers.
//
// A work-item moves a cell of 16 aligned bytes, and a work-group a tile of 256 cells.
// The tiles of uploads are numbered first, but are taken in turn with those of
// downloads. That keeps both directions of the link busy: on their own, writes fill
// the link and starve the requests of reads.

// OpenCL 1.2 has no fence that orders a GPU's writes as the host sees them.
#ifdef NVIDIA
#define HOST_FENCE asm volatile("membar.sys;" ::: "memory")
#else
#define HOST_FENCE mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif

// The fields of a strip. Its first row is at HOST from the anchor, and at OFFSET in its buffer.
#define HOST s0
#define HOST_PITCH s1
#define OFFSET s2
#define PITCH s3
#define WIDTH s4
#define ROWS s5
#define ROW_CELLS s6
#define FIRST_TILE s7

#define STRIP(n) global uchar *buffer##n, long8 strip##n
#define PICK(n) if (tile >= strip##n.FIRST_TILE) { buffer = buffer##n; strip = strip##n; }

kernel void hpart_copy_strips(global uchar *anchor, long2 tiles, STRIP(0), STRIP(1), STRIP(2), STRIP(3),
                              STRIP(4), STRIP(5), STRIP(6), STRIP(7))
{
    long ups = tiles.x, downs = tiles.y, all = ups + downs;
    for (long turn = get_group_id(0); turn < all; turn += get_num_groups(0)) {
        long downs_before = turn * downs / all;
        bool down = (turn + 1) * downs >= (downs_before + 1) * all;
        long tile = down ? ups + downs_before : turn - downs_before;
        global uchar *buffer = buffer0;
        long8 strip = strip0;
        PICK(1) PICK(2) PICK(3) PICK(4) PICK(5) PICK(6) PICK(7)

        uint cell = (tile - strip.FIRST_TILE) * 256 + get_local_id(0);
        uint row = cell / (uint)strip.ROW_CELLS;
        long start = strip.OFFSET + row * strip.PITCH;
        // A lone row's cells start on a cache line, so that each request is a whole one.
        long at = (cell - row * strip.ROW_CELLS) * 16 - (start & (strip.ROWS == 1 ? 127 : 15));
        if (row >= strip.ROWS || at <= -16 || at >= strip.WIDTH)
            continue;
        global uchar *own = buffer + (start + at);
        global uchar *host = anchor + (strip.HOST + row * strip.HOST_PITCH + at);
        global uchar *to = down ? host : own;
        ulong2 bytes = *(global ulong2 *)(down ? own : host);
        if (at >= 0 && at + 16 <= strip.WIDTH) {
            *(global ulong2 *)to = bytes;
            continue;
        }
        for (int i = max(-at, 0L); i < 16 && at + i < strip.WIDTH; i++)
            to[i] = (i < 8 ? bytes.x : bytes.y) >> (i % 8 * 8);
    }
}

// Reports the address at which a kernel sees the anchor.
kernel void hpart_locate(global uchar *anchor, global ulong *address)
{
    *address = (ulong)anchor;
}

// Copies a few words to the host in one work-group, and then sets a flag there. The job has
// the offset in the buffer, the distances of the words and the flag from the anchor, and the count.
kernel void hpart_small_download(global uchar *anchor, global const uchar *buffer, long4 job, long stamp)
{
    global const uint *from = (global const uint *)(buffer + job.s0);
    global volatile uint *to = (global volatile uint *)(anchor + job.s1);
    for (int i = get_local_id(0); i < job.s3; i += get_local_size(0))
        to[i] = from[i];
    HOST_FENCE;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        HOST_FENCE;
        *(global volatile long *)(anchor + job.s2) = stamp;
    }
}

// Copies a few words from the host to each of up to three buffers, with a work-group for each.
// A job has the offset in the buffer, the distance of the words from the anchor, and the count.
kernel void hpart_small_uploads(global const uchar *anchor, global uchar *buffer0, long4 job0,
                                global uchar *buffer1, long4 job1, global uchar *buffer2, long4 job2)
{
    size_t n = get_group_id(0);
    long4 job = job2;
    global uchar *buffer = buffer2;
    if (n == 0) { buffer = buffer0; job = job0; }
    if (n == 1) { buffer = buffer1; job = job1; }
    global const uint *from = (global const uint *)(anchor + job.s1);
    global uint *to = (global uint *)(buffer + job.s0);
    for (int i = get_local_id(0); i < job.s2; i += get_local_size(0))
        to[i] = from[i];
}
