void duff(global int *to, int n) {
    switch (n % 4) {
    case 0: do { *to++ = 0;
    case 3:      *to++ = 0; __attribute__((fallthrough));
    case 1 ... 2: *to++ = 0;
            } while ((n -= 4) > 0);
    }
    switch (n) default: if (n) case 1: n++;
}

int jumps(int n) {
    if (n) goto done; else again: n++;
#pragma unroll
    for (int i = 0, j = 1; i < n; i++, j++) if (j) continue; else break;
    __attribute__((opencl_unroll_hint(2))) while (n < 3) goto again;
    n = ({ __label__ done; goto done; done: n; });
done:
    if (sizeof(enum { scoped })) n++;
    int scoped = n;
    return scoped;
}

void nothing(void) {}
void assembly(int a) { __asm__ volatile("" : "=r"(a) : [in] "r"(a + 1) : "memory"); return nothing(); };
