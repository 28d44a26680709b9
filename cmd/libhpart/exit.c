/* Keeps exit from destroying a driver's globals while the runtime builds there in the background. */

#define _GNU_SOURCE

#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "_cgo_export.h"

#ifdef __GLIBC__
#include <sys/syscall.h>

extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *address_in_library);

static pid_t owner;

static void *await_background(void *nothing) {
    hpartAwaitBackground();
    return nothing;
}

/* A signal handler may call exit in the middle of Go code. That thread cannot enter Go again,
 * and may hold what a build needs. So another thread waits, for a time that both handlers share.
 * A child of fork has none of Go's threads. */
static void await_builds(void) {
    enum { patience_seconds = 20 };
    static struct timespec deadline;
    pthread_t waiter;
    stack_t handlers;
    sigaltstack(NULL, &handlers);
    if (!deadline.tv_sec)
        deadline.tv_sec = time(NULL) + (handlers.ss_flags & SS_ONSTACK ? 1 : patience_seconds);
    if (getpid() == owner && pthread_create(&waiter, NULL, await_background, NULL) == 0)
        pthread_timedjoin_np(waiter, NULL, &deadline);
}

static void register_for_process(void) {
    owner = getpid();
    atexit(await_builds);
}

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

/* The drivers must be open. */
void await_builds_at_exit(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_for_process);
    register_for_main_thread();
}
#else
void await_builds_at_exit(void) {}
#endif
