/* libhpart-icd.so, which an OpenCL loader opens as a driver.
 *
 * Loaders ask for platforms and devices while they start, and hang if that leads back to
 * them. So those questions are answered here, and libhpart, which lies beside this library,
 * is loaded by the first other call. A program that only lists platforms never starts Go. */

#define _GNU_SOURCE

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

/* OpenCL's constants, so that building needs none of its headers. */
enum {
    SUCCESS = 0,
    DEVICE_NOT_FOUND = -1,
    DEVICE_NOT_AVAILABLE = -2,
    INVALID_VALUE = -30,
    INVALID_DEVICE_TYPE = -31,
    INVALID_PLATFORM = -32,

    PLATFORM_PROFILE = 0x0900,
    PLATFORM_VERSION,
    PLATFORM_NAME,
    PLATFORM_VENDOR,
    PLATFORM_EXTENSIONS,
    PLATFORM_HOST_TIMER_RESOLUTION,
    PLATFORM_NUMERIC_VERSION,
    PLATFORM_EXTENSIONS_WITH_VERSION,
    PLATFORM_ICD_SUFFIX = 0x0920,

    DEVICE_TYPE_CUSTOM = 1 << 4
};
#define DEVICE_TYPE_ALL 0xFFFFFFFFu

enum result { STATUS, OBJECT, POINTER };
enum { max_arguments = 14 };

enum {
#define ENTRY(name, result, arguments) SLOT_##name,
#include "../../internal/icd/dispatch.def"
#undef ENTRY
    slots
};

typedef void (*function)(void);
static function dispatch[slots];

/* Every object starts with its driver's dispatch table. */
static struct object {
    function *dispatch;
} platform = {dispatch}, device = {dispatch};

/* What libhpart exports for this library. */
static struct {
    void (*start)(void *platform, void *device, char *library);
    int32_t (*call)(int slot, uintptr_t *arguments, uintptr_t *made);
    void (*exit)(void);
} library;

/* A child of fork has none of Go's threads, so a call into Go could hang. */
static int forked;

static void note_fork(void) { forked = 1; }

/* How many calls into libhpart the thread is in. */
static __thread volatile int depth;

static void *call_exit(void *nothing) {
    library.exit();
    return nothing;
}

/* A signal handler may call exit in the middle of Go code. That thread cannot enter Go
 * again, and may hold what any other needs. A driver may call it within the very command that
 * would be waited for. So unless main is simply ending, another thread gets a little time to try. */
static void at_exit(void) {
    enum { patience_seconds = 2 };
    pthread_t other;
    stack_t handlers;
    if (forked)
        return;
    sigaltstack(NULL, &handlers);
    if (depth == 0 && !(handlers.ss_flags & SS_ONSTACK) && syscall(SYS_gettid) == getpid())
        library.exit();
    else if (pthread_create(&other, NULL, call_exit, NULL) == 0)
        pthread_timedjoin_np(other, NULL, &(struct timespec){time(NULL) + patience_seconds, 0});
}

static void load_library(void) {
    static const char name[] = "libhpart.so.1";
    char path[PATH_MAX + sizeof name];
    Dl_info self;
    if (!dladdr(dispatch, &self) || !realpath(self.dli_fname, path)) {
        fprintf(stderr, "hpart: error: libhpart-icd.so has been removed\n");
        return;
    }
    strcpy(strrchr(path, '/') + 1, name);
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        fprintf(stderr, "hpart: error: %s\n", dlerror());
        return;
    }
    *(void **)&library.start = dlsym(handle, "hpart_dropin_start");
    *(void **)&library.exit = dlsym(handle, "hpart_dropin_exit");
    if (!library.start || !library.exit) {
        fprintf(stderr, "hpart: error: %s is older than libhpart-icd.so\n", path);
        return;
    }
    pthread_atfork(NULL, NULL, note_fork);
    library.start(&platform, &device, path);
    /* The drivers are open now, so this runs before their destructors. */
    atexit(at_exit);
    *(void **)&library.call = dlsym(handle, "hpart_dropin_call");
}

static int is_ready(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (forked == 1) {
        forked++;
        fprintf(stderr, "hpart: error: OpenCL cannot be used in a child of fork, once the parent has used it\n");
    }
    if (forked)
        return 0;
    pthread_once(&once, load_library);
    return library.call != NULL;
}

static uintptr_t forward(int slot, enum result result, int count, uintptr_t first, va_list rest) {
    uintptr_t arguments[max_arguments] = {first}, made = 0;
    for (int i = 1; i < count; i++)
        arguments[i] = va_arg(rest, uintptr_t);
    depth++;
    int32_t status = is_ready() ? library.call(slot, arguments, &made) : DEVICE_NOT_AVAILABLE;
    depth--;
    if (result == OBJECT && arguments[count - 1])
        *(int32_t *)arguments[count - 1] = status;
    return result == STATUS ? (uintptr_t)status : made;
}

/* All of OpenCL's arguments are integers or pointers. On Linux each takes one word, and
 * a variadic function finds them where any other would. */
#define ENTRY(name, result, arguments)                                           \
    static uintptr_t forward_##name(uintptr_t first, ...) {                      \
        va_list rest;                                                            \
        va_start(rest, first);                                                   \
        uintptr_t answer = forward(SLOT_##name, result, arguments, first, rest); \
        va_end(rest);                                                            \
        return answer;                                                           \
    }
#include "../../internal/icd/dispatch.def"
#undef ENTRY

static int32_t get_platform_ids(uint32_t room, struct object **platforms, uint32_t *count) {
    if (platforms ? room == 0 : !count)
        return INVALID_VALUE;
    if (platforms)
        *platforms = &platform;
    if (count)
        *count = 1;
    return SUCCESS;
}

static int32_t get_platform_info(struct object *asked, uint32_t name, size_t room, void *value, size_t *size) {
    static const uint64_t no_timer = 0;
    static const uint32_t version = 3 << 22;
    static const struct {
        uint32_t version;
        char name[64];
    } extension = {1 << 22, "cl_khr_icd"};
#define TEXT(text) text, sizeof text
    static const struct {
        uint32_t name;
        const void *value;
        size_t size;
    } answers[] = {
        {PLATFORM_PROFILE, TEXT("FULL_PROFILE")},
        {PLATFORM_VERSION, TEXT("OpenCL 3.0 hpart")},
        {PLATFORM_NAME, TEXT("hpart")},
        {PLATFORM_VENDOR, TEXT("hpart")},
        {PLATFORM_EXTENSIONS, TEXT("cl_khr_icd")},
        {PLATFORM_ICD_SUFFIX, TEXT("HPART")},
        {PLATFORM_HOST_TIMER_RESOLUTION, &no_timer, sizeof no_timer},
        {PLATFORM_NUMERIC_VERSION, &version, sizeof version},
        {PLATFORM_EXTENSIONS_WITH_VERSION, &extension, sizeof extension},
    };
    if (asked && asked != &platform)
        return INVALID_PLATFORM;
    for (size_t i = 0; i < sizeof answers / sizeof *answers; i++) {
        if (answers[i].name != name)
            continue;
        if (value && room < answers[i].size)
            return INVALID_VALUE;
        if (value)
            memcpy(value, answers[i].value, answers[i].size);
        if (size)
            *size = answers[i].size;
        return SUCCESS;
    }
    return INVALID_VALUE;
}

/* The device answers a request for any type that builds OpenCL C. */
static int32_t get_device_ids(struct object *asked, uint64_t type, uint32_t room, struct object **devices, uint32_t *count) {
    if (asked && asked != &platform)
        return INVALID_PLATFORM;
    if (type == 0 || (type >= 2 * DEVICE_TYPE_CUSTOM && (uint32_t)type != DEVICE_TYPE_ALL))
        return INVALID_DEVICE_TYPE;
    if (devices ? room == 0 : !count)
        return INVALID_VALUE;
    int found = type != DEVICE_TYPE_CUSTOM;
    if (devices && found)
        *devices = &device;
    if (count)
        *count = (uint32_t)found;
    return found ? SUCCESS : DEVICE_NOT_FOUND;
}

/* ocl-icd passes over a driver that does not give clGetPlatformInfo here. */
static function find_extension(const char *name) {
    if (name && !strcmp(name, "clIcdGetPlatformIDsKHR"))
        return (function)get_platform_ids;
    if (name && !strcmp(name, "clGetPlatformInfo"))
        return (function)get_platform_info;
    return NULL;
}

static function find_extension_for_platform(struct object *asked, const char *name) {
    return asked == &platform ? find_extension(name) : NULL;
}

/* All that a loader looks for by name. */
EXPORT function clGetExtensionFunctionAddress(const char *name) { return find_extension(name); }

__attribute__((constructor)) static void fill_dispatch(void) {
#define ENTRY(name, result, arguments) dispatch[SLOT_##name] = (function)forward_##name;
#include "../../internal/icd/dispatch.def"
#undef ENTRY
    dispatch[SLOT_clGetPlatformIDs] = (function)get_platform_ids;
    dispatch[SLOT_clGetPlatformInfo] = (function)get_platform_info;
    dispatch[SLOT_clGetDeviceIDs] = (function)get_device_ids;
    dispatch[SLOT_clGetExtensionFunctionAddress] = (function)find_extension;
    dispatch[SLOT_clGetExtensionFunctionAddressForPlatform] = (function)find_extension_for_platform;
}
