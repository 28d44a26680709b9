#define GID get_global_id(0)

// blocked: printf
kernel void prints(global int *a) { printf("%d", a[GID]); }

// launch 4
// a: read 0..1000, write 0..1000
// blocked: inline assembly
kernel void assembly(global int *a) { __asm__ volatile("" ::: "memory"); }

void elsewhere(global int *);

// blocked: elsewhere, which has no body
kernel void undefined(global int *a) { elsewhere(a); }

// blocked: a pointer that comes from none of the kernel's arguments
kernel void forged(ulong address) { ((global int *)address)[GID] = 1; }
