/* Keeps the host's signals working beside Go's runtime. */

#include <pthread.h>
#include <signal.h>

#include "bridge.h"

/* Go starts its threads from a constructor, and they inherit the signal mask of
 * that moment. If it were empty, a host that blocks SIGTERM in main to sigwait for
 * it would be killed through one of them. So everything is blocked while Go's
 * constructor runs, and Go unblocks the few signals that it needs. Constructors
 * without a priority run in the order of the link, where Go's object comes first. */
static sigset_t host_mask;

__attribute__((constructor(101))) static void before_go(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &host_mask);
}

__attribute__((constructor)) static void after_go(void) { pthread_sigmask(SIG_SETMASK, &host_mask, NULL); }

/* A handler that interrupts Go code would overflow its small stack. Go gives
 * SA_ONSTACK only to the handlers that exist when it is loaded, before main. */
void move_handlers_off_go_stacks(void) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN ||
            action.sa_flags & SA_ONSTACK)
            continue;
        action.sa_flags |= SA_ONSTACK;
        sigaction(number, &action, NULL);
    }
}

/* Go gives a thread a stack for signals when it first sees it, unless the host has, and aborts if
 * it preempts one that has none. Python's faulthandler takes its own away before the last calls.
 * Asking is a system call, so it is left out once the stack is not the host's.
 * A new stack is never freed, since few threads ever need one. */
void keep_signal_stack(void) {
    enum { size = 1 << 17 };
    static _Thread_local enum { UNSEEN, LENT, LASTING } kind;
    stack_t stack;
    if (kind == LASTING || sigaltstack(NULL, &stack) != 0)
        return;
    if (!(stack.ss_flags & SS_DISABLE)) {
        kind = LENT;
        return;
    }
    if (kind == LENT) {
        stack = (stack_t){.ss_sp = malloc(size), .ss_size = size};
        if (!stack.ss_sp || sigaltstack(&stack, NULL) != 0)
            return;
    }
    kind = LASTING;
}
