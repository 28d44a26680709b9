// Every kernel must give natively what it gives on a driver. Each work-item owns ROW ints of out, and in is as long.
#define ROW 8
#define KERNEL(name) kernel void name(global int *out, global const int *in, local int *scratch, int n)
#define ITEM int i = get_global_id(0), l = get_local_id(0), size = get_local_size(0), x = in[i]; global int *row = out + ROW * i

KERNEL(switches)
{
    ITEM;
    for (int k = 0; k < 4; k++) {
        switch ((x >> k) & 7) {
            int skipped;
        case 1: skipped = x; row[0] ^= skipped;
        case 2: row[1] += k; break;
        default: row[2] -= x;
        case 4: if (x & 256) continue;
            switch (n & 1) { case 0: row[3] = k; break; case 1: row[4] = k; }
            break;
        case 5 ... 6: if (x & 512) return;
        }
        row[5] += k;
    }
}

KERNEL(duff)
{
    ITEM;
    int count = (x & 15) + 1, turns = (count + 3) / 4;
    uint sum = 0;
    switch (count % 4) {
    case 0: do { sum = sum * 3 + 1;
    case 3:      sum = sum * 5 + 2;
    case 2:      if (x & 64) { sum ^= 9;
    case 1:      sum = sum * 7 + 3; }
            } while (--turns > 0);
    }
    row[0] = sum;
}

KERNEL(gotos)
{
    ITEM;
    uint h = x, turns = 0;
    if (x & 1) goto inside;
again:
    h = h * 33 + 1;
    if (h & 4) goto done;
    for (h++; turns < 5; turns++) {
        h ^= h >> 3;
    inside:
        if (h & 8) goto other;
        h += 7;
    }
    if (h & 16) { h *= 3; } else { other: h -= 11; }
    if (++turns < 9) goto again;
done:
    row[0] = h, row[1] = turns;
}

int search(global const int *in, int from, int n, int *steps)
{
    for (int a = 0; a < 6; a++)
        for (int b = 0; b < n % 5 + 2; b++) {
            ++*steps;
            if ((in[from + a] >> b & 7) == 3) return a * 10 + b;
            if ((in[from + b] & 3) == 0) break;
        }
    return -1;
}

KERNEL(returns_from_loops)
{
    ITEM;
    int steps = 0;
    row[0] = search(in, i, n, &steps);
    if (x & 2) row[1] = search(in, 2 * i, n, &steps);
    row[2] = steps + ({ int t = x; while (t & 1) t = (uint)t >> 1; t & 255; });
}

typedef union { int i; float f; uchar bytes[4]; short2 halves; } word;
typedef struct __attribute__((packed)) { char tag; int value; long wide; } tight;
typedef struct { short s; word w[3]; long l; float3 v; } record;

record changed(record r, int k) { r.w[k % 3].bytes[k & 3] ^= 0x5a; r.l += r.s; return r; }

KERNEL(unions_and_structs)
{
    ITEM;
    record r = { x, { {x}, {i}, {.bytes = {1, 2, 3, 4}} }, (long)x << 20 };
    r = changed(changed(r, x & 63), 5);
    tight t[3] = { {1, x, -5}, {2, i, x}, {3, n, (long)x * i} };
    t[i % 3].value ^= t[(x & 1) + 1].wide >> 8;
    row[0] = r.w[0].i, row[1] = r.w[1].halves.y, row[2] = r.w[2].i, row[3] = r.l >> 16;
    row[4] = t[0].value ^ t[1].value ^ t[2].value, row[5] = t[x & 1].tag + as_int2(r.l).y + (int)r.v.z;
}

KERNEL(private_arrays)
{
    ITEM;
    const int squares[6] = {0, 1, 4, 9, 16, 25};
    int small[5] = {0}, large[300] = {7}, a = 1, b = 2;
    char text[11] = "abcdefghij";
    long wide[4] = {x, -1};
    for (int k = 0; k < n % 7 + 9; k++) {
        uint r = in[i + k];
        small[r % 5] += k;
        large[r % 300] += squares[r % 6];
        large[k] ^= k;
        text[r % 10] -= 3;
        wide[r & 3] = wide[r >> 2 & 3] ^ (long)r << 17;
        int *either = r & 32 ? &a : &b;
        *either += k;
    }
    for (int *p = small; p < small + 5; p++) row[0] = (row[0] & 0xffff) * 3 + *p;
    for (int k = 0; k < 300; k++) row[1] ^= large[k] * (k + 1);
    row[2] = text[i % 11], row[3] = wide[i & 3] >> 13, row[4] = a, row[5] = b;
}

KERNEL(group_only_in_a_dead_read)
{
    int i = get_global_id(0), a[4] = {0};
    a[in[i] & 3] = i;
    (void)a[(in[i] + get_group_id(0)) % 3];
    out[ROW * i] = a[2];
}

KERNEL(pointers)
{
    ITEM;
    global const int *from = x & 1 ? in + i : row + 7, *end = in + i + 3;
    struct { global int *to; } holder[2] = { {row}, {row + 1} };
    *holder[x >> 1 & 1].to = *from;
    for (global const int *p = in + i; p < end; p++) row[2] ^= *p + (end - p);
    *(global int *)((ulong)row + 12) = ((global const short *)in)[2 * i + 1];
    ((global char *)row)[16 + (x & 3)] = i;
    if (i > 0) row[5] = in[(uint)i - 1] ^ in[(size_t)(n - 1 - i)];
}

KERNEL(steps_that_cancel)
{
    ITEM;
    global const int *group = in + i - l, *same = in + (long)x - (long)x;
    size_t first = get_global_id(0) - get_local_id(0);
    row[0] = in[first] ^ in[first + 1], row[1] = group[0] ^ group[1] ^ group[5], row[2] = same[3];
    atomic_or(out + ROW * first + 7, x & 0xf0f0);
}

KERNEL(wide_rows)
{
    ITEM;
    global const long2 *pairs = (global const long2 *)in;
    long2 p = pairs[i] ^ pairs[(uint)x % n].yx;
    if (x & 4) ((global long2 *)row)[0] = p;
    if (x & 8) ((global int4 *)row)[1] = ((global const int4 *)in)[2 * i].wzyx ^ ((global const int4 *)in)[x & 15];
    else ((global long *)row)[2] = ((global const long *)in)[i] ^ ((global const long *)in)[x & 31];
}

KERNEL(pixels)
{
    ITEM;
    global const uchar4 *pixels = (global const uchar4 *)in;
    uchar4 a = pixels[max(i - 1, 0)], b = pixels[i], c = pixels[i + 1];
    ((global uchar4 *)row)[0] = max(min(a, b), min(max(a, b), c)) ^ (uchar4)(1, 2, 4, 128);
    ((global uchar4 *)row)[3] = min(a, b.yxzw) + c;
    ((global char4 *)row)[6] = max(as_char4(a), as_char4(c));
}

KERNEL(row_walks)
{
    ITEM;
    uint sum = 0;
    for (int j = n & 1; j < ROW - (n & 2); j++) {
        sum = sum * 3 + in[ROW * i + j];
        if ((sum & 31) == 0) break;
        out[ROW * i + j] = sum;
    }
    for (uint j = 0; j <= (n & 1) + 5; j++)
        out[ROW * i + j + 1] ^= out[ROW * i + j] >> 1;
}

KERNEL(arithmetic)
{
    ITEM;
    int y = in[i + 1] >> 20 | 1;
    row[0] = x / y ^ x % y, row[1] = (uint)x / (uint)y ^ (uint)x % 1000u, row[2] = x / 7 ^ x % -16;
    row[3] = ((long)x << 9) / y ^ (ulong)i / (n + 1) ^ (ulong)(uint)x * 0x9e3779b9u >> 32;
    row[4] = x << y ^ x >> y ^ (char)x >> (y & 7) ^ ((char2)(x) << (char2)(y)).y;
    row[5] = (float)(uint)x * 0.25f, row[6] = (double)(ulong)((long)x * y) / 1e11;
    row[7] = clz(x >> (y & 31)) + popcount((long)x) + clz((long)y << 30);
}

KERNEL(barriers_in_loops)
{
    ITEM;
    local int other[256];
    local int *from = scratch, *to = other;
    int private_row[40];
    private_row[x & 31] = x;
    from[l] = x & 0xffff;
    for (int reach = 1; reach < size; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        to[l] = l >= reach ? from[l] + from[l - reach] : from[l];
        local int *old = from;
        from = to, to = old;
    }
    row[0] = from[l] ^ private_row[x & 31];
}

KERNEL(barriers_under_conditions_on_data)
{
    ITEM;
    int same = in[i - l];
    if ((same & 7) == 0) return;
    for (int k = 0; k < (same >> 3 & 3); k++) {
        if (same >> (8 + k) & 1) {
            scratch[l] = x;
            barrier(CLK_LOCAL_MEM_FENCE);
            x ^= scratch[size - 1 - l] >> 1;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        row[k] = x;
    }
}

KERNEL(atomics_and_copies)
{
    ITEM;
    local int bins[4];
    for (int k = l; k < 4; k += size) bins[k] = 0;
    event_t copied = async_work_group_strided_copy(scratch, in + i - l, size, 3, 0);
    wait_group_events(1, &copied);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_max(&bins[x & 1], x);
    if (x & 4) atomic_inc(&bins[2]);
    atomic_sub(&bins[3], x & 255);
    atomic_add(out + 7, x & 15);
    barrier(CLK_LOCAL_MEM_FENCE);
    row[0] = scratch[size - 1 - l], row[1] = bins[l & 3];
}

KERNEL(spin_lock)
{
    ITEM;
    local int lock, count;
    if (l == 0) lock = count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (atomic_cmpxchg(&lock, 0, 1)) {}
    atomic_add(&count, x & 7);
    atomic_xchg(&lock, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    row[0] = count;
}

KERNEL(shared_floats_stored_together)
{
    ITEM;
    *(global float2 *)row = ((global const float2 *)in)[n & 7];
}

KERNEL(truths_combined)
{
    ITEM;
    int2 pair = (int2)(x, x >> 3);
    row[0] = (x < 0) & (l > 2), row[1] = (x < 0) | !(l > 2), row[2] = (x & 1) == 0 ^ l < 3, row[3] = (x < 0) == (l > 2);
    row[4] = (x < 0) != (n > 2), row[5] = ((pair < 0) & (pair > -99999)).y, row[6] = (x < 0 ? 6 : 0) | (l > 2 ? 0 : 6), row[7] = (pair < 0).x & (l > 2);
}

KERNEL(barrier_after_a_goto_loop)
{
    ITEM;
    int turn = 0, step;
outer:
    step = 0;
inner:
    x = x >> 1 ^ step;
    if (++step < i % 5) goto inner;
    scratch[l] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    x ^= scratch[size - 1 - l];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (++turn < 2) goto outer;
    row[0] = x;
}

KERNEL(goto_loops_that_overlap)
{
    ITEM;
    int left = 9;
    if (x & 64) goto third;
first:
    row[0] += left;
second:
    row[1] ^= left * l;
    if (x & 128 && left < 4) goto end;
third:
    if (left-- > 0 && x >> left & 1) goto first;
    row[2]++;
    if (left-- > 0 && x & 1) goto second;
    row[3] = left;
end:
    row[4] = left;
}

constant int primes[] = {2, 3, 5, 7, 11};
constant char *constant words[] = {"one", "three", 0};
typedef struct link { constant struct link *next; constant int *value; } link;
constant link ring[2] = {{ring + 1, &primes[3]}, {ring, primes}};
constant ulong large[] = {(ulong)1e19, (long)-1e12f, (uint)3e9f};
constant float odd[] = {-(0.0f / 0.0f), 1};

KERNEL(tables)
{
    ITEM;
    row[0] = words[x & 1][2] + words[1][4] + (words[2] == 0);
    constant link *at = ring;
    for (int k = 0; k < (x & 3); k++) at = at->next;
    row[1] = at->value[x >> 2 & 1];
    row[2] = large[l % 3] >> 11;
    row[3] = isnan(odd[x & 1]);
}

typedef struct { long key; float amount; short day; uchar flags[2]; } Record;
typedef struct { uchar tag, kind; ushort count; uint price; } Order;

KERNEL(members_of_several_sizes)
{
    ITEM;
    Record r = ((global const Record *)in)[x & 255];
    Order o = ((global const Order *)in)[i];
    ((global Record *)row)[x & 1] = (Record){r.key + o.price, o.count, r.day + o.tag, {r.flags[1], o.kind}};
    if (x & 2)
        ((global Order *)row)[~x << 1 & 2] = (Order){r.flags[0], r.key >> 40, r.day, as_uint(r.amount)};
}

KERNEL(strides)
{
    ITEM;
    global const ushort *shorts = (global const ushort *)in;
    global const ulong *longs = (global const ulong *)in;
    row[0] = in[2 * i] + in[3 * i + 1] + in[n - i] + shorts[3 * i] + ((global const uchar *)in)[5 * i] + (longs[2 * i] >> 20) + longs[3 * i];
    if (x & 1) {
        row[2] = in[2 * i + 3] + in[4 * (n - i)] + shorts[n - i] + (longs[n - i] >> 20);
        ((global short *)row)[7] = x;
        ((global long *)row)[3] = (long)x * x;
    }
}

KERNEL(repeated_loads)
{
    ITEM;
    global int *alias = out + ROW * i + (x & 1);
    int before = row[0];
    if (x & 2)
        *alias = 5;
    row[2] = before + row[0];
    row[3] = 6;
    for (int k = 0; k < row[3]; k++)
        alias[2] = 3 + (k & 1);
    for (int k = 0; k < (row[4] & 7); k++)
        if (in[i + k] & 4) {
            row[4] = k + in[i + k];
            break;
        }
}

KERNEL(records_in_registers)
{
    ITEM;
    struct { float score; int place; } list[6] = {{0}};
    for (int k = 0; k < n % 7 + 3; k++) {
        uint at = (uint)in[i + k] % 6;
        list[at].score += k;
        list[5 - at].place = list[at].place + k;
    }
    for (int k = 0; k < 6; k++)
        row[k] = list[k].place * 100 + (int)list[k].score;
}

// Lanes that have left a loop keep the value that they left with, whether the loop changes it before or after their exit.
KERNEL(values_at_exits)
{
    ITEM;
    int early = x, late = x, before;
    for (int k = 0; k < (x & 7); k++)
        if (x >> k & 8)
            early = in[i + k];
    for (int k = 0;; k++) {
        before = late;
        if (x >> k & 16)
            late = in[i + k + 1];
        if (k == (x & 7))
            break;
    }
    row[0] = early, row[1] = before;
}

KERNEL(close_bytes)
{
    int i = get_global_id(0);
    global const uchar *bytes = (global const uchar *)in;
    uchar3 pixel = vload3(i, bytes);
    vstore3(pixel.zyx, i, (global uchar *)out);
    if (pixel.x & 3)
        vstore3(pixel + bytes[3 * i + n], i, (global uchar *)(out + n));
    out[2 * n + i] = bytes[4 * i + 1] + 256 * ((global const ushort *)(in + n))[2 * i];
}
