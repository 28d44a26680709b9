// Kernels that need no warp, and must be proved not to.
#define GID get_global_id(0)
#define LID get_local_id(0)

// launch 64/32
// a: read 0..64, write 0..64, must 0..64
// race: none
// usually: none
kernel void sound_scan(global int *a, local int *t)
{
    int n = get_local_size(0), from = 0;
    t[LID] = a[GID];
    for (int step = 1; step < n; step *= 2, from = 1 - from) {
        barrier(CLK_LOCAL_MEM_FENCE);
        t[(1 - from) * n + LID] = t[from * n + LID];
        if (LID >= step)
            t[(1 - from) * n + LID] += t[from * n + LID - step];
    }
    a[GID] = t[from * n + LID];
}

// launch 64/32
// a: write 0..64, must 0..64
// race: none
// usually: none
kernel void own_scratch(global int *a, local int *t)
{
    for (int k = 0; k < 4; k++)
        t[4 * LID + k] = k;
    a[GID] = t[4 * LID + 1] + t[4 * LID + 3];
}

// launch 64/32
// a: write 0..64, must 0..64
// race: none
// usually: none
kernel void sound_volatile_tree(global int *a, volatile local int *t)
{
    for (int s = get_local_size(0) / 2; s > 0; s >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (LID < s)
            t[LID] += t[LID + s];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    a[GID] = t[0];
}

// launch 64/32
// a: write 0..64
// race: none
// usually: none
kernel void sound_arms(global const int *mode, global int *a, volatile local int *t)
{
    if (mode[0] > 0)
        t[LID] = 1;
    else
        a[GID] = t[LID ^ 1];
}

// Rows of 16 overlap only in a group that is wider.
// launch 16x64/16x16
// race: none
// launch 32x64/32x8
// race: no barrier
// usually: none
kernel void square_group(global int *a)
{
    local int t[256];
    int x = LID, y = get_local_id(1);
    t[y * 16 + x] = a[get_global_id(1) * 16 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (y < 1)
        t[y * 16 + x] += t[(y + 1) * 16 + x];
}

// launch 1000 n=100000
// race: none
// launch 960/192 n=2000000000
// race: none
kernel void grid_stride(global float *a, uint n)
{
    for (size_t i = GID; i < n; i += get_global_size(0))
        a[i] *= 2;
}

// launch 1008x1008/16x16 n=1000 k=37
// race: none
// launch 1008x1008 n=1000 k=0
// race: none
kernel void elimination(global float *a, int n, int k)
{
    int j = GID, i = get_global_id(1);
    if (i > k && j > k && i < n && j < n)
        a[i * n + j] -= a[i * n + k] * a[k * n + j];
}

// launch 4096 n=4096
// race: none
kernel void running_sums(global float *rows, global float *columns, int n)
{
    int i = GID;
    for (int j = 1; j < n; j++) {
        rows[i * n + j] += rows[i * n + j - 1];
        columns[j * n + i] += columns[(j - 1) * n + i];
    }
}

// launch 512x512/16x16 n=1024 colour=1
// race: none
kernel void red_black(global float *a, int n, int colour)
{
    int y = get_global_id(1) + 1, x = 2 * GID + (y + colour) % 2;
    if (x > 0 && x < n - 1)
        a[y * n + x] = a[y * n + x - 1] + a[y * n + x + 1] + a[(y - 1) * n + x] + a[(y + 1) * n + x];
}

// launch 1048576 j=1
// race: none
// launch 1048576/256 j=4096
// race: none
kernel void exchange_step(global int *a, uint j)
{
    uint i = GID, other = i ^ j;
    if (other > i && a[i] > a[other]) {
        int t = a[i];
        a[i] = a[other];
        a[other] = t;
    }
}

// launch 65536/256 span=8
// race: none
kernel void butterfly(global float2 *a, int span)
{
    int i = GID / span * 2 * span + GID % span;
    float2 x = a[i], y = a[i + span];
    a[i] = x + y;
    a[i + span] = x - y;
}

// launch 1024/256
// race: none
kernel void bitonic_sort(local int *t)
{
    for (uint size = 2; size <= 2 * get_local_size(0); size <<= 1)
        for (uint stride = size / 2; stride > 0; stride >>= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint at = 2 * LID - (LID & (stride - 1));
            if ((t[at] > t[at + stride]) == ((LID & size / 2) != 0)) {
                int swapped = t[at];
                t[at] = t[at + stride];
                t[at + stride] = swapped;
            }
        }
}

#define PADDED(i) ((i) + ((i) >> 5))

// launch 1024/256
// race: none
kernel void padded_scan(global int *a, local int *t)
{
    int l = LID, n = 2 * get_local_size(0), step = 1;
    t[PADDED(l)] = a[GID];
    t[PADDED(l + n / 2)] = 0;
    for (int d = n >> 1; d > 0; d >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < d)
            t[PADDED(step * (2 * l + 2) - 1)] += t[PADDED(step * (2 * l + 1) - 1)];
        step *= 2;
    }
    if (l == 0)
        t[PADDED(n - 1)] = 0;
    for (int d = 1; d < n; d *= 2) {
        step >>= 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < d) {
            int left = PADDED(step * (2 * l + 1) - 1), right = PADDED(step * (2 * l + 2) - 1), v = t[left];
            t[left] = t[right];
            t[right] += v;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    a[GID] = t[PADDED(l)];
}

// launch 1024/256
// race: none
kernel void interleaved_tree(global int *a, local int *t)
{
    t[LID] = a[GID];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = 1; s < get_local_size(0); s *= 2) {
        if (LID % (2 * s) == 0)
            t[LID] += t[LID + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    a[GID] = t[0];
}

// The size has no closed form, but is the same for the whole group.
// launch 1000/100
// race: none
kernel void odd_tree(local int *t)
{
    for (int n = get_local_size(0); n > 1; n = (n + 1) / 2) {
        if (LID < n / 2)
            t[LID] += t[LID + (n + 1) / 2];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

static void sync(void) { barrier(CLK_LOCAL_MEM_FENCE); }

// launch 256/64
// race: none
kernel void swapped_with_barriers(global int *a)
{
    local int first[64], second[64];
    local int *from = first, *to = second;
    from[LID] = a[GID];
    for (int d = 1; d < 64; d *= 2) {
        sync();
        to[LID] = from[LID] + (LID >= d ? from[LID - d] : 0);
        local int *t = from;
        from = to;
        to = t;
    }
    a[GID] = from[LID];
}

// launch 256/64 n=100000
// race: none
kernel void double_buffer(global const int *in, global int *out, int n)
{
    local int t[2][64];
    t[0][LID] = in[LID];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < n; k++) {
        t[(k + 1) & 1][LID] = in[k * 64 + LID];
        for (int j = 0; j < 64; j++)
            out[GID] += t[k & 1][j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// launch 256x256/16x16
// race: none
kernel void tile_with_halo(global const int *in, global int *out)
{
    local int t[18][18];
    int x = LID, y = get_local_id(1);
    for (int i = y * 16 + x; i < 18 * 18; i += 256)
        t[i / 18][i % 18] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(1) * 256 + GID] = t[y][x + 1] + t[y + 2][x + 1];
}

// launch 256/64
// race: none
kernel void local_bins(global const uchar *in, global int *bins, local int *own)
{
    for (int i = LID; i < 256; i += get_local_size(0))
        own[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(own + in[2 * GID]);
    atomic_add(own + in[2 * GID + 1], 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = LID; i < 256; i += get_local_size(0))
        atomic_add(bins + i, own[i]);
}

// launch 256/64
// race: none
kernel void own_bins(global const uchar *in, local int *bins)
{
    for (int k = 0; k < 100; k++)
        bins[in[GID * 100 + k] * get_local_size(0) + LID] += 1;
}

// launch 256/64
// race: none
kernel void flag_of_one_value(global const int *in, global int *out, local int *any)
{
    if (in[GID] > 9)
        any[0] = 1;
    if (in[GID] < 0)
        any[0] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[GID] = any[0];
}

// launch 256/64
// race: none
kernel void ended_by_data(global int *a, local int *t, local int *more)
{
    do {
        t[LID] = a[GID];
        if (LID == 0)
            *more = a[GID];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (!*more)
            break;
        a[GID] = t[63 - LID];
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (true);
}

// launch 256
// race: none
kernel void scattered_updates(global const int *id, global const int *row, global float *points, global float *values)
{
    points[3 * id[GID]] += 1;
    points[3 * id[GID] + 1] = points[3 * id[GID] + 1] * 2;
    for (int j = row[GID]; j < row[GID + 1]; j++)
        values[j] *= 2;
}

// launch 64x64/16x16
// race: none
kernel void pitch_in_a_buffer(global const int *pitch, global float4 *image)
{
    image[mad24((int)get_global_id(1), *pitch, (int)GID)].w += 1;
}

// launch 256 pitch=16
// race: none
kernel void rows_of_any_length(global const int *length, global int *a, global int *b, int pitch)
{
    for (int k = 0; k < length[GID]; k++) {
        a[GID * pitch + k] = k;
        b[GID * pitch + k] += k;
    }
}

// launch 256
// race: none
kernel void stated_regions(global const int *at, global int *a)
{
    int i = GID;
#pragma hpart reads a[8 * i : 8 * i + 8]
#pragma hpart writes a[8 * i : 8 * i + 8]
    a[at[2 * i]] = a[at[2 * i + 1]];
}

// launch 256/64
// race: none
kernel void between_copies(global int *a, local int *t)
{
    event_t e = async_work_group_copy(t, a + get_group_id(0) * 64, 64, 0);
    wait_group_events(1, &e);
    t[LID] *= 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    e = async_work_group_copy(a + get_group_id(0) * 64, t, 64, 0);
    wait_group_events(1, &e);
}

// launch 256/64
// race: none
kernel void two_walks_of_a_row(global const int *row, global float *a)
{
    float sum = 0;
    for (int j = row[GID]; j < row[GID + 1]; j++)
        sum += a[j];
    for (int j = row[GID]; j < row[GID + 1]; j++)
        a[j] /= sum;
}

// launch 256/64
// race: none
kernel void scan_of_a_segment(global const int *start, global const int *length, global int *a)
{
    for (int j = 1; j < length[GID]; j++)
        a[start[GID] + j] += a[start[GID] + j - 1];
}
