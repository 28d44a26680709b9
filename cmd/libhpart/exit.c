/* Keeps exit from destroying a driver's globals while the runtime builds there in the background. */

#define _GNU_SOURCE

#include <pthread.h>
#include <unistd.h>

#include "_cgo_export.h"

static pid_t owner;

/* A child of fork has none of Go's threads. */
static void await_builds(void) {
    if (getpid() == owner)
        hpartAwaitBackground();
}

static void register_for_process(void) {
    owner = getpid();
    atexit(await_builds);
}

#ifdef __GLIBC__
#include <sys/syscall.h>

extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *address_in_library);

static void destroy_main_thread(void *nothing) {
    (void)nothing;
    await_builds();
}

/* A compiler makes some globals during its first build, and exit destroys the latest first.
 * But before any of them, it runs the destructors of its own thread. */
static void register_for_main_thread(void) {
    static int registered;
    if (syscall(SYS_gettid) != getpid() || registered)
        return;
    registered = 1;
    __cxa_thread_atexit_impl(destroy_main_thread, NULL, &owner);
}
#else
static void register_for_main_thread(void) {}
#endif

/* The drivers must be open. */
void await_builds_at_exit(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_for_process);
    register_for_main_thread();
}
