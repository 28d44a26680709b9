#define GID get_global_id(0)

// launch 16 n=42
// slice 8:12
// a: write 8..12 24..28 40..42, must 8..12 24..28 40..42
kernel void grid_stride(global int *a, ulong n)
{
    for (size_t i = GID; i < n; i += get_global_size(0))
        a[i] = 1;
}

// launch 8 n=75 chunk=10
// slice 6:8
// a: write 60..75, must 60..75
kernel void chunks(global int *a, int n, int chunk)
{
    int first = GID * chunk, end = first + chunk;
    if (end > n)
        end = n;
    for (int i = first; i < end; i++)
        a[i] = 1;
}

// The inner loop carries the pointer on for the outer one.
// launch 8 n=3
// slice 2:4
// a: write 24..48, must 24..48
kernel void walking(global int *a, int n)
{
    global int *p = a + GID * 4 * n;
    for (int i = 0; i < 4; i++)
        for (global int *end = p + n; p != end;)
            *p++ = 1;
}

// launch 8 n=10
// slice 1:2
// a: write 10..20, must 10..20
kernel void remainder_loop(global int *a, int n)
{
    int i = 0;
    for (; i + 4 <= n; i += 4)
        vstore4((int4)0, 0, a + GID * n + i);
    while (i < n)
        a[GID * n + i++] = 0;
}

// launch 8 n=4
// slice 1:3
// a: write 4..12, must 4..12
kernel void downwards(global int *a, uint n)
{
    uint k = n;
    do
        a[GID * n + --k] = 1;
    while (k > 0);
}

// A loop that the data can end makes no write certain.
// launch 8
// slice 1:3
// a: write 4..12
kernel void broken(global const int *stop, global int *a)
{
    for (int k = 0; k < 4; k++) {
        if (stop[GID] == k)
            break;
        a[GID * 4 + k] = 1;
    }
}

// launch 8
// slice 1:3
// a: write 4..12
kernel void compacting(global const int *keep, global int *a)
{
    int count = 0;
    for (int k = 0; k < 4; k++)
        if (keep[k])
            a[GID * 4 + count++] = k;
}

// launch 8
// slice 1:2
// a: write 33..49
kernel void halving(global int *a)
{
    for (int s = 16; s > 0; s >>= 1)
        a[GID * 32 + s] = 1;
}

// The counter wraps before it reaches n.
// launch 1 n=300
// a: write 0..256
kernel void endless(global int *a, global const int *stop, int n)
{
    for (uchar i = 200; i < n && !stop[i]; i++)
        a[i] = 1;
}

// launch 8 steps=3
// a: read 0..8, write 0..8, must 0..8
// other: read 0..8
kernel void ping_pong(global int *a, global int *b, global const int *other, int steps)
{
    for (int s = 0; s < steps; s++) {
        b[GID] = a[GID] + other[GID];
        global int *t = a;
        a = b;
        b = t;
    }
}

// Only what a backward goto changes is lost.
// launch 8
// slice 2:4
// a: write 0..1000
// b: write 2..4, must 2..4
kernel void unstructured(global int *a, global int *b)
{
    int i = GID, k = 0;
again:
    a[i * 4 + k] = 1;
    if (++k < 4)
        goto again;
    b[i] = 1;
}

// launch 8 n=5
// a: write 0..1000
kernel void duff(global int *a, int n)
{
    global int *p = a + GID * n;
    int rounds = (n + 1) / 2;
    switch (n % 2) {
    case 0:
        do {
            *p++ = 1;
        case 1:
            *p++ = 1;
        } while (--rounds > 0);
    }
}

// The rows of a sparse matrix are found in its index.
// launch 4 row=[0 20 50 90 100] column[100]
// slice 1:3
// column: read 20..90
// x: read 0..1000
kernel void sparse(global const int *row, global const int *column, global const float *x, global float *y)
{
    for (int j = row[GID]; j < row[GID + 1]; j++)
        y[GID] += x[column[j]];
}

// A variable that is declared among the gotos is lost too, if a pointer reaches it.
// launch 1
// a: write 0..1000
kernel void unstructured_through_pointer(global int *a, int n)
{
    if (n == 1)
        goto done;
    int k = 0, *p = &k;
again:
    a[k] = 1;
    if (++*p < 4)
        goto again;
done:;
}
