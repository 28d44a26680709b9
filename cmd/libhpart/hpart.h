/* hpart.h: the C interface of libhpart, which runs an OpenCL kernel on whichever
 * mix of a machine's devices is fastest. C99 or C++; link with -lhpart.
 *
 * Most programs call a launcher that "hpart compile" wrote, and need little else:
 *
 *     hpart_context *ctx;
 *     if (hpart_open(NULL, &ctx) ||
 *         saxpy_run(ctx, hpart_range_1d(n), 2.0f, x, n, y, n))
 *         fprintf(stderr, "%s\n", hpart_error());
 *     hpart_close(ctx);
 *
 * Errors.     A function that can fail returns an hpart_status, and leaves a
 *             message for hpart_error. None aborts or exits.
 * Threads.    Any thread may call any function, on one context too. Only
 *             hpart_close must be the last call on its context, and
 *             hpart_release on its program.
 * Ownership.  The library keeps no pointer that it is given after the call
 *             returns, except to the memory of what is queued, until that has
 *             ended, and to memory that it is told to manage.
 *             What it returns stays its own, for as long as each function
 *             says; the caller never passes it to free.
 * Growth.     A struct that starts with "size" may gain members at its end, and
 *             zero is always their default. Enums may gain values. Nothing else
 *             changes while the soname is libhpart.so.1.
 * Processes.  The library starts threads when it is loaded, and stays loaded
 *             after dlclose. Between fork and exec its functions fail.
 * Signals.    Its threads block the host's signals. A handler that is installed
 *             after hpart_open must have SA_ONSTACK; earlier ones are given it.
 */
#ifndef HPART_H
#define HPART_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The number in the soname. */
#define HPART_ABI 1

/* ---- Errors ---- */

typedef enum hpart_status {
    HPART_OK = 0,
    /* The call was refused or failed, and changed none of the caller's buffers. From
     * hpart_wait it may also be a task's failure. */
    HPART_FAILED = 1,
    /* The machine has no OpenCL device. The message says what to install. */
    HPART_NO_DEVICE = 2,
    /* A launch failed midway: the buffers that it writes are incomplete. Or the
     * managed bytes asked for were to come from a launch or task that failed. */
    HPART_DATA_LOST = 3,
    /* A bug in the library. Trust neither the buffers nor the context. */
    HPART_INTERNAL = 4
} hpart_status;

/* The message of this thread's latest failure, or "". It is valid until the
 * thread fails again or ends. */
const char *hpart_error(void);

/* ---- Contexts ---- */

/* A context runs kernels on a set of devices. It keeps built programs and pools
 * of memory, so open one and use it for all launches. */
typedef struct hpart_context hpart_context;

/* Start from hpart_default_options(). A string left NULL is taken from the
 * environment variable named beside it. */
typedef struct hpart_options {
    size_t size;
    /* Numbers from "hpart devices", types or parts of names, such as "0,1" or
     * "cpu,gpu". By default, all. HPART_DEVICES */
    const char *devices;
    /* Each device's percentage of every launch, such as "30,70". By default the
     * model chooses. HPART_SPLIT */
    const char *split;
    /* "auto", "static", "dynamic" or "hguided". HPART_SCHEDULER */
    const char *scheduler;
    /* The path of a model file. HPART_MODEL */
    const char *model;
    /* The folder for built programs, or "off". HPART_CACHE */
    const char *cache_dir;
    /* The most idle memory that each device keeps for later launches. */
    uint64_t pool_bytes;
    /* The most cores of a CPU device, and the most threads that copy and merge for
     * one launch. By default, the cores in the affinity mask. HPART_THREADS */
    uint32_t threads;
    /* HPART_REPORT and the like, joined by |. */
    uint32_t flags;
    /* How measured times correct the model for repeated launches: "off", "split",
     * "walk" or, by default, "rank". HPART_ADAPT */
    const char *adapt;
    /* A sweep file, to which hpart_close appends those times. HPART_LEARNED */
    const char *learned;
    /* Other machines whose devices are to be used, as "ssh://[user@]host[/device],...".
     * A process has one list, fixed when it first uses OpenCL. HPART_NODES */
    const char *nodes;
    /* The most managed memory that each device holds; the rest is sent home. By
     * default, three quarters of its memory. HPART_MANAGED_BYTES */
    uint64_t managed_bytes;
    /* The most cores of each CPU that a launch uses. It turns adaptation off. */
    uint64_t cores;
    /* Pins the CPU's back end to "native" or "opencl". By default it runs native
     * code where it can. HPART_CPU */
    const char *cpu;
} hpart_options;

enum {
    /* Record each launch for hpart_last_report. */
    HPART_REPORT = 1,
    /* For tests: give every device poisoned memory of its own. */
    HPART_DISCRETE = 2,
    /* For tests: ignore the analysis, and run whole launches on one device. */
    HPART_REFERENCE = 4,
    /* Fix the split and the local size, so that a launch gives the same bits on
     * every run on the same devices. HPART_REPRODUCIBLE=1 */
    HPART_REPRODUCIBLE = 8,
    /* Launches return once they are queued: see "Queued launches and tasks". */
    HPART_ASYNC = 16,
    /* Nodes copy managed data straight to each other. They are then lost together
     * if one is. HPART_PEERS=1 */
    HPART_PEERS = 32,
    /* A launch waits while its native code is built, and is not left to a driver
     * meanwhile. HPART_WAIT_FOR_BUILDS=1 */
    HPART_WAIT_FOR_BUILDS = 64
};

static inline hpart_options hpart_default_options(void) {
    hpart_options options = {sizeof(hpart_options), NULL, NULL, NULL, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, 0, 0, NULL};
    return options;
}

/* Opens a context. Options may be NULL. On failure *ctx is NULL. */
hpart_status hpart_open(const hpart_options *options, hpart_context **ctx);

/* Makes a view of ctx: a context that shares its devices, programs and memory,
 * but launches under other options. Only split, scheduler, cores, HPART_REPORT and
 * HPART_ASYNC may be set. If the first two are NULL, those of ctx apply, and so do its
 * cores for zero. Close a view before ctx. */
hpart_status hpart_with(hpart_context *ctx, const hpart_options *options, hpart_context **view);

/* Frees a view; or waits for what is queued, and frees a context with all its
 * memory, pinned and managed too. To learn of a queued failure, call hpart_wait
 * first. NULL is allowed. */
hpart_status hpart_close(hpart_context *ctx);

typedef struct hpart_device {
    size_t size;
    const char *name;
    const char *platform;
    const char *type;       /* "cpu", "gpu" or "accelerator" */
    uint64_t memory;        /* in bytes */
    uint32_t number;        /* as "hpart devices" prints it */
    uint32_t compute_units;
    const char *node;       /* the machine that has it, or "" for this one */
    const char *backend;    /* "native" or "opencl" */
} hpart_device;

/* The context's devices, in the order of a split's shares. Past the last,
 * hpart_device_at returns NULL. The result is valid until hpart_close. */
size_t hpart_device_count(const hpart_context *ctx);
const hpart_device *hpart_device_at(const hpart_context *ctx, size_t index);

/* ---- Pinned memory ---- */

/* Allocates zeroed, pinned memory. Any memory can be a buffer, but this reaches
 * a GPU faster. Pinning is slow: allocate once and reuse. On failure it returns
 * NULL, and hpart_error says why. The memory lasts until hpart_free or hpart_close. */
void *hpart_alloc(hpart_context *ctx, size_t count, size_t element_size);

/* Releases what hpart_alloc, hpart_alloc_managed or hpart_adopt_buffer returned, or
 * what hpart_manage was given, once its launches have ended. NULL is allowed. */
hpart_status hpart_free(hpart_context *ctx, void *memory);

/* ---- Managed memory ----
 *
 *     float *u = hpart_alloc_managed(ctx, n, sizeof *u);
 *     fill(u);
 *     for (int i = 0; i < 1000; i++)
 *         smooth_run(ctx, range, u, n);                   (u stays on the devices)
 *     hpart_acquire(ctx, u, n * sizeof *u, HPART_READ);   (u comes home)
 */

/* Allocates zeroed memory whose contents stay wherever launches leave them. Any
 * part of it may be the argument of any launcher, as a buffer or as an image's pixels.
 * The host may use it freely until the first launch, copy or fill, and after that only
 * what it has acquired. It takes the host's memory only as the host or the CPU needs it.
 * On failure it returns NULL. The memory lasts until hpart_free or hpart_close. */
void *hpart_alloc_managed(hpart_context *ctx, size_t count, size_t element_size);

/* Makes the caller's memory managed, and keeps its contents. hpart_free or hpart_close
 * brings them home, and leaves the memory to the caller again. If it is all of what
 * hpart_alloc returned, it stays pinned, and is freed as before. */
hpart_status hpart_manage(hpart_context *ctx, void *memory, size_t bytes);

typedef enum hpart_access {
    HPART_READ = 1,
    HPART_WRITE = 2,    /* read and write */
    HPART_OVERWRITE = 3 /* write every byte, so that none needs to be fetched */
} hpart_access;

/* Waits for the launches and tasks that conflict with an access by the host, and
 * brings stale bytes home. The access lasts until a later launch or task touches
 * those bytes. It fails if what should have produced them did. Ordinary memory is not
 * moved; its failures, and those of adopted memory, are reported until hpart_wait. */
hpart_status hpart_acquire(hpart_context *ctx, const void *data, size_t bytes, hpart_access access);

/* An access to some memory. */
typedef struct hpart_use {
    size_t size;
    const void *data;
    size_t bytes;
    /* Unless both are zero, only the first width of every pitch bytes are used, as
     * for a tile of a matrix. */
    size_t width, pitch;
    uint32_t access; /* an hpart_access */
} hpart_use;

static inline hpart_use hpart_use_of(const void *data, size_t bytes, hpart_access access) {
    hpart_use use = {sizeof(hpart_use), data, bytes, 0, 0, (uint32_t)access};
    return use;
}

/* As hpart_acquire, for an array of uses, whose transfers overlap. */
hpart_status hpart_acquire_all(hpart_context *ctx, const hpart_use *uses, size_t count);

/* Copies bytes between two places that do not overlap. Either may be managed or
 * ordinary memory, so it also reads and writes managed memory. Between managed ones,
 * bytes that are on a device stay there. As a launch does, it returns when it has ended,
 * or with HPART_ASYNC when it is queued. */
hpart_status hpart_copy(hpart_context *ctx, void *to, const void *from, size_t bytes);

/* Repeats a pattern over some memory. The pattern's size is a power of two up to 128,
 * and divides bytes. In managed memory, each device that comes to need the bytes makes
 * them itself. It returns as hpart_copy does. */
hpart_status hpart_fill(hpart_context *ctx, void *to, size_t bytes, const void *pattern, size_t pattern_bytes);

/* Depth slices of height rows of width bytes, the first of which is at data. A height or
 * depth of zero counts as 1. The pitches are in bytes, and zero means packed. */
typedef struct hpart_rect {
    const void *data;
    size_t width, height, depth;
    size_t row_pitch, slice_pitch;
} hpart_rect;

/* As hpart_copy, for two rectangles of one size; and as hpart_fill, with a pattern
 * whose size divides the width and the pitches. */
hpart_status hpart_copy_rect(hpart_context *ctx, const hpart_rect *to, const hpart_rect *from);
hpart_status hpart_fill_rect(hpart_context *ctx, const hpart_rect *to, const void *pattern, size_t pattern_bytes);

/* What has moved for managed memory on one device since the context was opened. */
typedef struct hpart_traffic {
    size_t size; /* set by the caller */
    uint64_t bytes_in, bytes_out;
    uint64_t bytes_direct; /* the part of bytes_in that came straight from another device */
    uint64_t bytes_held;   /* at present */
    uint64_t evictions;
    uint64_t kernels;      /* how many times one was enqueued */
} hpart_traffic;

hpart_status hpart_get_traffic(hpart_context *ctx, size_t index, hpart_traffic *traffic);

/* ---- Queued launches and tasks ----
 *
 * On a context or view with HPART_ASYNC, every launcher returns once its launch is
 * queued. Launches and tasks then run in any order, and side by side, that gives
 * the results of program order. A bad argument is still refused at once; a later
 * failure reaches hpart_wait, and hpart_acquire of what depends on it. */

/* A task returns NULL, or a message that says why it failed, which is copied. */
typedef const char *(*hpart_task)(void *argument);

/* Queues a task for the host, ordered among launches by its uses, which are valid on
 * the host while it runs. It runs on a thread of the library, and must not call the
 * library. It does not run if what it depends on has failed, or if a use overruns
 * its allocation: hpart_wait then says so. */
hpart_status hpart_queue_task(hpart_context *ctx, hpart_task task, void *argument,
                              const hpart_use *uses, size_t count);

/* Waits for all that is queued, and moves no data. It returns the first failure
 * since it was last called. */
hpart_status hpart_wait(hpart_context *ctx);

/* ---- Jobs ----
 *
 *     hpart_job *job;
 *     hpart_set_jobs(0, NULL, &job, HPART_TIMED);
 *     smooth_run(ctx, range, u, n);                       (it is only queued)
 *     hpart_job_wait(job);
 */

/* The event of a launch, a task, a copy or a fill. It may outlive its context. */
typedef struct hpart_job hpart_job;

enum {
    /* Measure the job, for hpart_job_times. On a GPU, that slows it by microseconds. */
    HPART_TIMED = 1
};

/* Applies to this thread's next launch, task, copy or fill. That begins only once the
 * jobs in after have ended, and fails if one of them does. Unless job is NULL, the call
 * returns once it is queued, even without HPART_ASYNC, and stores its job there for the
 * caller to free, or NULL if the call fails. */
hpart_status hpart_set_jobs(size_t count, hpart_job *const *after, hpart_job **job, uint32_t flags);

/* Waits for a job, and returns its failure. It may be called any number of times. */
hpart_status hpart_job_wait(hpart_job *job);

/* A job is running once a device's driver, or a thread, has it. */
typedef enum hpart_job_state {
    HPART_JOB_QUEUED = 0,
    HPART_JOB_RUNNING = 1,
    HPART_JOB_COMPLETE = 2,
    HPART_JOB_FAILED = 3
} hpart_job_state;

/* It does not block. Asking again and again is enough to see the job end. */
hpart_status hpart_job_get_state(hpart_job *job, hpart_job_state *state);

/* Has a function called once the job has ended, with what hpart_job_wait would return.
 * It runs on a thread of the library, and may call the library. */
typedef void (*hpart_callback)(void *argument, hpart_status status);
hpart_status hpart_job_notify(hpart_job *job, hpart_callback callback, void *argument);

/* When a job was queued, and when its work started and ended: in seconds since the
 * library was loaded. */
typedef struct hpart_times {
    size_t size; /* set by the caller */
    double queued, start, end;
} hpart_times;

/* It fails unless the job has ended, and was HPART_TIMED. */
hpart_status hpart_job_times(hpart_job *job, hpart_times *times);

/* Frees the handle. The job goes on, and its callbacks still come. NULL is allowed. */
hpart_status hpart_job_free(hpart_job *job);

/* ---- Programs that have OpenCL objects of their own ---- */

/* What cl_command_queue, cl_mem and cl_event point to. */
struct _cl_command_queue;
struct _cl_mem;
struct _cl_event;

/* As hpart_open, but the queue's device works in the queue's cl_context. By default
 * it is the only device; if options lists devices, it must be among them. */
hpart_status hpart_adopt(struct _cl_command_queue *queue, const hpart_options *options, hpart_context **ctx);

/* Returns an address that stands for a buffer of that cl_context, or NULL on failure.
 * It, or any part, may be the argument of any launcher. Such a launch acts like
 * clEnqueueNDRangeKernel on the adopted queue: it follows what the program has
 * enqueued there, and what is enqueued later finds the results in the buffer. The
 * buffer is retained until hpart_free. The host may acquire it only to read.
 * Its size is stored in *bytes, unless that is NULL. */
void *hpart_adopt_buffer(hpart_context *ctx, struct _cl_mem *buffer, size_t *bytes);

/* Gives this thread's next launch the last three arguments of clEnqueueNDRangeKernel.
 * It waits for the events in after. Unless done is NULL, it stores there an event for
 * its own end, which the caller must release, or NULL if it fails. Its context must
 * be from hpart_adopt. */
hpart_status hpart_set_events(size_t count, struct _cl_event *const *after, struct _cl_event **done);

/* ---- Adaptation and energy ---- */

/* Drops what the context has learned from the times of launches. */
hpart_status hpart_forget(hpart_context *ctx);

/* Appends those times to a sweep file, for "hpart train". The path "" stands for the
 * context's own file, if it has one. */
hpart_status hpart_save_learned(hpart_context *ctx, const char *path);

/* A meter counts energy from its start. One thread may use it at a time. */
typedef struct hpart_meter hpart_meter;

typedef struct hpart_energy {
    size_t size;
    double seconds;
    double joules;           /* of all counters together */
    const char *counted;     /* the counters' names, one to a line, or "" */
    const char *not_counted; /* what has no counter, likewise */
} hpart_energy;

/* Counters advance in steps of up to 100 ms, so meter a second or more. What
 * hpart_meter_read returns is valid until the meter is read again or freed, and
 * NULL on failure. Free a meter before its context; NULL is allowed. */
hpart_status hpart_meter_start(hpart_context *ctx, hpart_meter **meter);
const hpart_energy *hpart_meter_read(hpart_meter *meter);
hpart_status hpart_meter_free(hpart_meter *meter);

/* ---- Ranges ---- */

/* The work-items of a launch, as clEnqueueNDRangeKernel takes them. Its
 * dimensions are the leading entries of global that are not zero; a range
 * without any does nothing. Zeros in local leave the work-group size open. */
typedef struct hpart_range {
    size_t global[3];
    size_t local[3];
    size_t offset[3];
} hpart_range;

static inline hpart_range hpart_range_1d(size_t x) {
    hpart_range range = {{x, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    return range;
}

static inline hpart_range hpart_range_2d(size_t x, size_t y) {
    hpart_range range = {{x, y, 0}, {0, 0, 0}, {0, 0, 0}};
    return x && y ? range : hpart_range_1d(0);
}

static inline hpart_range hpart_range_3d(size_t x, size_t y, size_t z) {
    hpart_range range = {{x, y, z}, {0, 0, 0}, {0, 0, 0}};
    return x && y && z ? range : hpart_range_1d(0);
}

/* ---- Reports ---- */

/* One device's part in a launch. */
typedef struct hpart_device_report {
    size_t size;
    const char *name;
    const char *left_out; /* why it could not run the kernel, or NULL */
    double share;         /* its percentage of the work-items; zero if it did not run */
    double seconds;       /* from the call until its last piece was done */
    uint64_t work_groups; /* work-items, if each device chose its own local size */
    uint64_t pieces;      /* how many times the kernel was enqueued */
    uint64_t bytes_in;
    uint64_t bytes_out;
    uint32_t cores;       /* not zero if only so many of a CPU's cores ran */
    const char *backend;  /* "native" or "opencl" */
    const char *not_native; /* why a CPU did not use its native back end, or NULL */
} hpart_device_report;

/* How the devices shared one of a launch's buffers or images. */
typedef struct hpart_buffer_report {
    size_t size;
    const char *name; /* the parameter's */
    /* "unused", "read", "direct", "deferred", "partials" or "merge". There may come others. */
    const char *strategy;
} hpart_buffer_report;

typedef struct hpart_report {
    size_t size;
    const char *kernel;
    const char *reason;   /* what chose the split, or why there was none */
    const char *scheduler;
    const char *warnings; /* failures that it recovered from, one to a line, or "" */
    double seconds;       /* the whole call */
    size_t device_count;
    const hpart_device_report *const *devices;
    uint32_t trial;       /* not zero if it tried something other than the best known */
    size_t buffer_count;
    const hpart_buffer_report *const *buffers;
} hpart_report;

/* How this thread's latest launch ran. It is NULL if that failed or was only
 * queued, or if its context lacks HPART_REPORT. It is valid until the thread
 * launches again or ends. */
const hpart_report *hpart_last_report(void);

/* ---- The types of kernel parameters ---- */

#ifdef _MSC_VER
#define HPART_ALIGN(bytes) __declspec(align(bytes))
#else
#define HPART_ALIGN(bytes) __attribute__((aligned(bytes)))
#endif

/* The bits of an IEEE 754 binary16 number. */
typedef uint16_t hpart_half;

/* Vectors, from hpart_char2 to hpart_double16, have the devices' size and
 * alignment. Lane i is s[i]; a vector of 3 takes the room of 4. */
#define HPART_VECTOR(name, lane, room) \
    typedef struct HPART_ALIGN(room) name { lane s[(room) / sizeof(lane)]; } name
#define HPART_VECTORS(name, lane, two, four, eight, sixteen) \
    HPART_VECTOR(name##2, lane, two);                        \
    HPART_VECTOR(name##3, lane, four);                       \
    HPART_VECTOR(name##4, lane, four);                       \
    HPART_VECTOR(name##8, lane, eight);                      \
    HPART_VECTOR(name##16, lane, sixteen)
HPART_VECTORS(hpart_char, int8_t, 2, 4, 8, 16);
HPART_VECTORS(hpart_uchar, uint8_t, 2, 4, 8, 16);
HPART_VECTORS(hpart_short, int16_t, 4, 8, 16, 32);
HPART_VECTORS(hpart_ushort, uint16_t, 4, 8, 16, 32);
HPART_VECTORS(hpart_half, hpart_half, 4, 8, 16, 32);
HPART_VECTORS(hpart_int, int32_t, 8, 16, 32, 64);
HPART_VECTORS(hpart_uint, uint32_t, 8, 16, 32, 64);
HPART_VECTORS(hpart_float, float, 8, 16, 32, 64);
HPART_VECTORS(hpart_long, int64_t, 16, 32, 64, 128);
HPART_VECTORS(hpart_ulong, uint64_t, 16, 32, 64, 128);
HPART_VECTORS(hpart_double, double, 16, 32, 64, 128);
#undef HPART_VECTORS
#undef HPART_VECTOR

/* The values of cl_channel_order. */
enum {
    HPART_R = 0x10B0, HPART_A, HPART_RG, HPART_RA, HPART_RGB, HPART_RGBA, HPART_BGRA, HPART_ARGB,
    HPART_INTENSITY, HPART_LUMINANCE,
    HPART_DEPTH = 0x10BD,
    HPART_SRGBA = 0x10C1, HPART_SBGRA, HPART_ABGR
};

/* The values of cl_channel_type. */
enum {
    HPART_SNORM_INT8 = 0x10D0, HPART_SNORM_INT16, HPART_UNORM_INT8, HPART_UNORM_INT16,
    HPART_UNORM_SHORT_565, HPART_UNORM_SHORT_555, HPART_UNORM_INT_101010,
    HPART_SIGNED_INT8, HPART_SIGNED_INT16, HPART_SIGNED_INT32,
    HPART_UNSIGNED_INT8, HPART_UNSIGNED_INT16, HPART_UNSIGNED_INT32,
    HPART_HALF_FLOAT, HPART_FLOAT
};

/* Pixels packed row after row, with no padding. An extent that the kernel's kind
 * of image lacks is zero. The length of an array is the extent after its
 * images' last: height for image1d_array_t, depth for image2d_array_t. */
typedef struct hpart_image {
    void *pixels;
    size_t bytes;
    uint32_t channel_order;
    uint32_t channel_type;
    size_t width, height, depth;
} hpart_image;

/* The values of cl_addressing_mode and cl_filter_mode. */
enum {
    HPART_ADDRESS_NONE = 0x1130, HPART_ADDRESS_CLAMP_TO_EDGE, HPART_ADDRESS_CLAMP,
    HPART_ADDRESS_REPEAT, HPART_ADDRESS_MIRRORED_REPEAT,
    HPART_FILTER_NEAREST = 0x1140, HPART_FILTER_LINEAR
};

typedef struct hpart_sampler {
    uint32_t normalized; /* not zero if coordinates run from 0 to 1 */
    uint32_t addressing;
    uint32_t filter;
} hpart_sampler;

/* ---- Programs, and launching by name ---- */

/* A compiled OpenCL C file. Each launcher defines one. It belongs to no context. */
typedef struct hpart_program {
    size_t size;
    const char *const *artifact; /* pieces of text, then NULL */
    const char *const *model;    /* likewise, or NULL */
    uintptr_t state;             /* the library's own; starts as zero */
} hpart_program;

/* Compiles source that was put together at run time. It needs no context.
 *
 * The name, which may be NULL, stands for the file in messages, and its folder is
 * searched first for included files. The options, which may be NULL, are as for
 * clBuildProgram: -D, -U, -I, -g, -O* and -cl-*, with double quotes around blanks.
 * On failure *program is NULL, and hpart_error has the compiler's diagnostics. */
hpart_status hpart_compile(const char *name, const char *source, const char *options, hpart_program **program);

/* Frees a program from hpart_compile, and what contexts hold for it. NULL is allowed. */
hpart_status hpart_release(hpart_program *program);

/* Describes a program from hpart_compile, for bindings to other languages. The
 * result is valid until hpart_release, or NULL on failure. It is JSON, which may
 * gain keys:
 *
 *     {"warnings": TEXT, "kernels": [{"name": TEXT, "params": [PARAM...]}...]}
 *
 * A PARAM has "name", "read_only", "type" (of a pointer, its target) and "kind":
 * value, global, constant, local, image, sampler, pipe or queue. A type has
 * "name", "size" and "kind": scalar; vector or array, with "element" and "length";
 * struct or union, with "members" that have "name", "offset" and "type"; or opaque. */
const char *hpart_describe(hpart_program *program);

/* Builds a program for all of the context's devices now, and not at its first
 * launch. It fails if no device can build it. */
hpart_status hpart_load(hpart_context *ctx, hpart_program *program);

/* Code of their own for some devices. Set size to sizeof(hpart_variant), and
 * what is not needed to zero. */
typedef struct hpart_variant {
    size_t size;
    /* Which of the context's devices, listed as in hpart_options. */
    const char *devices;
    /* More build options, such as "-cl-mad-enable". The source is already
     * preprocessed, so -D, -U and -I are refused: use another program. */
    const char *options;
    /* A program to run instead. Its kernels have the same names and parameters,
     * and each of their work-groups must compute the same results. */
    hpart_program *program;
    /* A binary to load instead: from hpart_binary, or built offline from the source
     * that "hpart compile --emit-cl" writes. */
    const void *binary;
    size_t binary_bytes;
} hpart_variant;

/* As hpart_load, with an array of variants. They replace earlier ones, and last
 * until hpart_unload. It also fails if a device cannot build its variant. */
hpart_status hpart_load_variants(hpart_context *ctx, hpart_program *program,
                                 const hpart_variant *variants, size_t count);

/* Returns a program as the context's device at that index builds it, and stores its
 * length in *bytes. It is NULL on failure, and valid until the thread calls this
 * again or ends. */
const void *hpart_binary(hpart_context *ctx, hpart_program *program, size_t index, size_t *bytes);

/* Frees what the context holds for a program. A later launch builds it again. */
hpart_status hpart_unload(hpart_context *ctx, hpart_program *program);

typedef enum hpart_arg_kind {
    HPART_ARG_VALUE = 1,  /* data points to a scalar, a vector or a struct */
    HPART_ARG_BUFFER = 2, /* global or constant memory; a count of 0 passes a null pointer */
    HPART_ARG_LOCAL = 3,  /* data is NULL; the size is that for each work-group */
    HPART_ARG_IMAGE = 4,  /* data points to an hpart_image */
    HPART_ARG_SAMPLER = 5 /* data points to an hpart_sampler */
} hpart_arg_kind;

/* An argument of count * element_size bytes. */
typedef struct hpart_arg {
    uint32_t kind;
    const void *data;
    size_t count;
    size_t element_size;
} hpart_arg;

/* Launches the named kernel and, without HPART_ASYNC, waits for it. Its buffers,
 * which may overlap, end up as one device would have left them. The host may not
 * touch them meanwhile, except to read one that the kernel only reads. Values
 * are copied before it returns. */
hpart_status hpart_run(hpart_context *ctx, hpart_program *program, const char *kernel,
                       const hpart_range *range, const hpart_arg *args, size_t arg_count);

#ifdef __cplusplus
}
#endif

#endif /* HPART_H */
