/* What the C and Go halves of the library share. */
#ifndef HPART_BRIDGE_H
#define HPART_BRIDGE_H

#include <stdlib.h>
#include <string.h>

#include "hpart.h"

struct hpart_context {
    uintptr_t handle; /* a cgo.Handle */
    size_t device_count;
    hpart_device *devices;
};

struct hpart_meter {
    uintptr_t handle;      /* a cgo.Handle */
    hpart_energy *reading; /* one block from malloc, or NULL */
};

struct hpart_job {
    uintptr_t handle; /* a cgo.Handle */
};

/* What the library keeps for a thread. */
typedef struct {
    /* Each is one block from malloc, or NULL. */
    char *error;
    hpart_report *report;
    void *binary;
    uintptr_t *after;
    /* The rest of what hpart_set_events was given. */
    size_t after_count;
    uintptr_t *done;
    /* What hpart_set_jobs was given. jobs_after is a cgo.Handle of the list, or 0. */
    uintptr_t jobs_after;
    hpart_job **job;
    uint32_t job_flags;
    int in_task;
} thread_state;

const char *run_task(hpart_task task, uintptr_t argument);
void run_callback(hpart_callback callback, uintptr_t argument, hpart_status status);
void move_handlers_off_go_stacks(void);
void keep_signal_stack(void);
void await_builds_at_exit(void);

#endif
