/* The entry points. They live in C because cgo can neither export a const
 * parameter nor keep anything for a thread; the work is done in Go. */

#include <pthread.h>

#include "_cgo_export.h"

static _Thread_local thread_state state;
static pthread_key_t state_key; /* only there to free the state when a thread ends */
static int have_key;
static int forked;

static void clear_events(thread_state *s) {
    free(s->after);
    s->after = s->done = NULL;
    s->after_count = 0;
}

static void free_state(void *p) {
    thread_state *s = p;
    free(s->error);
    free(s->report);
    free(s->binary);
    free(s->after);
    *s = (thread_state){0};
}

/* A child has none of Go's threads, so a call into Go could hang. */
static void note_fork(void) { forked = 1; }

__attribute__((constructor)) static void start(void) {
    have_key = pthread_key_create(&state_key, free_state) == 0;
    pthread_atfork(NULL, NULL, note_fork);
}

/* Every call into Go passes here. */
static thread_state *this_thread(void) {
    keep_signal_stack();
    if (have_key && !pthread_getspecific(state_key))
        pthread_setspecific(state_key, &state);
    return &state;
}

const char *hpart_error(void) {
    if (forked)
        return "libhpart cannot be used between fork and exec";
    return state.error ? state.error : "";
}

const hpart_report *hpart_last_report(void) { return state.report; }

static hpart_status open_context(int adopt, struct _cl_command_queue *queue, const hpart_options *options,
                                 hpart_context **ctx) {
    if (ctx)
        *ctx = NULL;
    if (forked)
        return HPART_FAILED;
    move_handlers_off_go_stacks();
    hpart_status status = hpartOpen(this_thread(), adopt, (uintptr_t)queue, (hpart_options *)options, ctx);
    await_builds_at_exit();
    return status;
}

hpart_status hpart_open(const hpart_options *options, hpart_context **ctx) {
    return open_context(0, NULL, options, ctx);
}

hpart_status hpart_adopt(struct _cl_command_queue *queue, const hpart_options *options, hpart_context **ctx) {
    return open_context(1, queue, options, ctx);
}

hpart_status hpart_with(hpart_context *ctx, const hpart_options *options, hpart_context **view) {
    if (view)
        *view = NULL;
    return forked ? HPART_FAILED : hpartWith(this_thread(), ctx, (hpart_options *)options, view);
}

hpart_status hpart_close(hpart_context *ctx) {
    if (!ctx)
        return HPART_OK;
    return forked ? HPART_FAILED : hpartClose(this_thread(), ctx);
}

size_t hpart_device_count(const hpart_context *ctx) { return ctx ? ctx->device_count : 0; }

const hpart_device *hpart_device_at(const hpart_context *ctx, size_t index) {
    return index < hpart_device_count(ctx) ? &ctx->devices[index] : NULL;
}

static void *allocate(hpart_context *ctx, int managed, size_t count, size_t element_size) {
    uintptr_t address = 0;
    if (!forked)
        hpartAlloc(this_thread(), ctx, managed, count, element_size, &address);
    return (void *)address;
}

void *hpart_alloc(hpart_context *ctx, size_t count, size_t element_size) {
    return allocate(ctx, 0, count, element_size);
}

void *hpart_alloc_managed(hpart_context *ctx, size_t count, size_t element_size) {
    return allocate(ctx, 1, count, element_size);
}

void *hpart_adopt_buffer(hpart_context *ctx, struct _cl_mem *buffer, size_t *bytes) {
    uintptr_t address = 0;
    if (!forked)
        hpartAdoptBuffer(this_thread(), ctx, (uintptr_t)buffer, &address, bytes);
    return (void *)address;
}

hpart_status hpart_free(hpart_context *ctx, void *memory) {
    if (!memory)
        return HPART_OK;
    return forked ? HPART_FAILED : hpartFree(this_thread(), ctx, memory);
}

hpart_status hpart_acquire(hpart_context *ctx, const void *data, size_t bytes, hpart_access access) {
    hpart_use use = hpart_use_of(data, bytes, access);
    return hpart_acquire_all(ctx, &use, 1);
}

hpart_status hpart_acquire_all(hpart_context *ctx, const hpart_use *uses, size_t count) {
    return forked ? HPART_FAILED : hpartAcquire(this_thread(), ctx, (hpart_use *)uses, count);
}

hpart_status hpart_manage(hpart_context *ctx, void *memory, size_t bytes) {
    return forked ? HPART_FAILED : hpartManage(this_thread(), ctx, memory, bytes);
}

hpart_status hpart_copy(hpart_context *ctx, void *to, const void *from, size_t bytes) {
    hpart_rect target = {.data = to, .width = bytes}, source = {.data = from, .width = bytes};
    return hpart_copy_rect(ctx, &target, &source);
}

hpart_status hpart_fill(hpart_context *ctx, void *to, size_t bytes, const void *pattern, size_t pattern_bytes) {
    hpart_rect target = {.data = to, .width = bytes};
    return hpart_fill_rect(ctx, &target, pattern, pattern_bytes);
}

hpart_status hpart_copy_rect(hpart_context *ctx, const hpart_rect *to, const hpart_rect *from) {
    return forked ? HPART_FAILED : hpartCopy(this_thread(), ctx, (hpart_rect *)to, (hpart_rect *)from);
}

hpart_status hpart_fill_rect(hpart_context *ctx, const hpart_rect *to, const void *pattern, size_t pattern_bytes) {
    return forked ? HPART_FAILED : hpartFill(this_thread(), ctx, (hpart_rect *)to, (void *)pattern, pattern_bytes);
}

hpart_status hpart_get_traffic(hpart_context *ctx, size_t index, hpart_traffic *traffic) {
    return forked ? HPART_FAILED : hpartTraffic(this_thread(), ctx, index, traffic);
}

const char *run_task(hpart_task task, uintptr_t argument) {
    state.in_task = 1;
    const char *failure = task((void *)argument);
    state.in_task = 0;
    return failure;
}

hpart_status hpart_queue_task(hpart_context *ctx, hpart_task task, void *argument,
                              const hpart_use *uses, size_t count) {
    if (forked)
        return HPART_FAILED;
    return hpartQueueTask(this_thread(), ctx, task, (uintptr_t)argument, (hpart_use *)uses, count);
}

hpart_status hpart_wait(hpart_context *ctx) { return forked ? HPART_FAILED : hpartWait(this_thread(), ctx); }

hpart_status hpart_set_jobs(size_t count, hpart_job *const *after, hpart_job **job, uint32_t flags) {
    hpart_status status = forked ? HPART_FAILED : hpartSetJobs(this_thread(), count, (hpart_job **)after, job, flags);
    if (job) /* only now, since it may be in the list */
        *job = NULL;
    return status;
}

hpart_status hpart_job_wait(hpart_job *job) { return forked ? HPART_FAILED : hpartJobWait(this_thread(), job); }

hpart_status hpart_job_get_state(hpart_job *job, hpart_job_state *job_state) {
    return forked ? HPART_FAILED : hpartJobState(this_thread(), job, job_state);
}

void run_callback(hpart_callback callback, uintptr_t argument, hpart_status status) {
    callback((void *)argument, status);
}

hpart_status hpart_job_notify(hpart_job *job, hpart_callback callback, void *argument) {
    return forked ? HPART_FAILED : hpartJobNotify(this_thread(), job, callback, (uintptr_t)argument);
}

hpart_status hpart_job_times(hpart_job *job, hpart_times *times) {
    return forked ? HPART_FAILED : hpartJobTimes(this_thread(), job, times);
}

hpart_status hpart_job_free(hpart_job *job) {
    if (!job)
        return HPART_OK;
    return forked ? HPART_FAILED : hpartJobFree(this_thread(), job);
}

hpart_status hpart_set_events(size_t count, struct _cl_event *const *after, struct _cl_event **done) {
    clear_events(&state);
    return forked ? HPART_FAILED : hpartSetEvents(this_thread(), count, (uintptr_t *)after, (uintptr_t *)done);
}

hpart_status hpart_forget(hpart_context *ctx) { return forked ? HPART_FAILED : hpartForget(this_thread(), ctx); }

hpart_status hpart_save_learned(hpart_context *ctx, const char *path) {
    return forked ? HPART_FAILED : hpartSaveLearned(this_thread(), ctx, (char *)path);
}

hpart_status hpart_meter_start(hpart_context *ctx, hpart_meter **meter) {
    if (meter)
        *meter = NULL;
    return forked ? HPART_FAILED : hpartMeterStart(this_thread(), ctx, meter);
}

const hpart_energy *hpart_meter_read(hpart_meter *meter) {
    return forked || hpartMeterRead(this_thread(), meter) ? NULL : meter->reading;
}

hpart_status hpart_meter_free(hpart_meter *meter) {
    if (!meter)
        return HPART_OK;
    return forked ? HPART_FAILED : hpartMeterFree(this_thread(), meter);
}

hpart_status hpart_compile(const char *name, const char *source, const char *options, hpart_program **program) {
    if (program)
        *program = NULL;
    if (forked)
        return HPART_FAILED;
    move_handlers_off_go_stacks();
    return hpartCompile(this_thread(), (char *)name, (char *)source, (char *)options, program);
}

const char *hpart_describe(hpart_program *program) {
    char *description = NULL;
    if (!forked)
        hpartDescribe(this_thread(), program, &description);
    return description;
}

hpart_status hpart_release(hpart_program *program) {
    if (!program)
        return HPART_OK;
    return forked ? HPART_FAILED : hpartRelease(this_thread(), program);
}

hpart_status hpart_load(hpart_context *ctx, hpart_program *program) {
    return forked ? HPART_FAILED : hpartLoad(this_thread(), ctx, program);
}

hpart_status hpart_load_variants(hpart_context *ctx, hpart_program *program,
                                 const hpart_variant *variants, size_t count) {
    return forked ? HPART_FAILED : hpartLoadVariants(this_thread(), ctx, program, (hpart_variant *)variants, count);
}

const void *hpart_binary(hpart_context *ctx, hpart_program *program, size_t index, size_t *bytes) {
    free(state.binary);
    state.binary = NULL;
    if (!forked)
        hpartBinary(this_thread(), ctx, program, index, bytes);
    return state.binary;
}

hpart_status hpart_unload(hpart_context *ctx, hpart_program *program) {
    return forked ? HPART_FAILED : hpartUnload(this_thread(), ctx, program);
}

hpart_status hpart_run(hpart_context *ctx, hpart_program *program, const char *kernel,
                       const hpart_range *range, const hpart_arg *args, size_t arg_count) {
    free(state.report);
    state.report = NULL;
    if (state.done)
        *(struct _cl_event **)state.done = NULL;
    hpart_status status = HPART_FAILED;
    if (!forked)
        status = hpartRun(this_thread(), ctx, program, (char *)kernel, (hpart_range *)range, (hpart_arg *)args, arg_count);
    clear_events(&state);
    return status;
}
