/* Says why the process may be about to end, if ulimit -v leaves Go's runtime too little
 * address space. That runtime starts in a constructor, where it can only abort. */

#define _DEFAULT_SOURCE

#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* What loading the library reserves, with its first threads. */
enum { needed_mib = 1600 };

__attribute__((constructor(102))) static void check_address_space(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur == RLIM_INFINITY)
        return;
    size_t size = (size_t)needed_mib << 20;
    void *room = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room != MAP_FAILED) {
        munmap(room, size);
        return;
    }
    fprintf(stderr,
            "hpart: warning: ulimit -v limits the address space to %llu MiB, which does not leave the %d MiB that "
            "libhpart reserves before any driver: raise the limit\n",
            (unsigned long long)limit.rlim_cur >> 20, needed_mib);
}
