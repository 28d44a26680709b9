// Runs the kernels of a shared library one work-item at a time, and reports each
// access to a buffer. Clang's sanitizers put the calls into the kernels; this file
// stands in for their libraries. Requests come on standard input and replies go to
// standard output, in the layouts that program.go writes and trace.go reads.
//
// Each argument has a mapping of its own, far from the others, so an address names
// its argument even where two arguments share their memory.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { MAX_ARGS = 64, MAX_GROUP = 256, STACK = 1 << 16, VALUE = 1 << 12, TRACE = 1 << 24 };
enum { DONE, OUT_OF_BOUNDS, UNDEFINED, TOO_LONG };
enum { LOAD, STORE };

#define FIRST_VIEW 0x100000000000ul
#define VIEW_STEP 0x009d3a71f000ul

static struct {
    uint64_t kernel, barriers, max_steps, memory, args;
    uint64_t dims, global[3], local[3], offset[3];
} request;

// An argument is size bytes of the memory from start on; or, if it is no buffer, size bytes that follow.
static struct { uint64_t buffer, start, size; } args[MAX_ARGS];

struct event { uint32_t item, offset; uint16_t size; uint8_t arg, kind; };

static _Alignas(128) char values[MAX_ARGS][VALUE], stacks[MAX_GROUP + 1][STACK];
static char trace[TRACE], *pointers[MAX_ARGS];
static uint64_t traced, steps, group[3], local[3], lane;
static void (*kernel)(char **);
static jmp_buf stopped;

// The calls come before the access, so what a store wrote is copied at the next call.
static const char *stored;
static size_t stored_size;
static int atomic; // the operation of the atomic in progress, or 0

static void settle(void) {
    if (stored) memcpy(trace + traced - stored_size, stored, stored_size);
    stored = NULL;
}

static void note(uintptr_t address, size_t size, int kind) {
    settle();
    uint64_t arg = (address - FIRST_VIEW + VIEW_STEP / 2) / VIEW_STEP;
    if (arg >= request.args) return; // private, local, or a constant of the program
    uint64_t offset = address - (uintptr_t)pointers[arg];
    if (!args[arg].buffer || offset >= args[arg].size || offset + size > args[arg].size) longjmp(stopped, OUT_OF_BOUNDS);
    if (atomic && kind == LOAD) return;
    if (atomic) kind = atomic, atomic = 0;
    if (traced + sizeof(struct event) + size > TRACE) longjmp(stopped, TOO_LONG);

    uint64_t item = 0;
    for (int d = 2; d >= 0; d--) item = item * request.global[d] + group[d] * request.local[d] + local[d];
    memcpy(trace + traced, &(struct event){item, offset, size, arg, kind}, sizeof(struct event));
    traced += sizeof(struct event);
    if (kind != LOAD) stored = (char *)address, stored_size = size, traced += size;
}

#define ACCESS(n) \
    void __asan_load##n##_noabort(uintptr_t p) { note(p, n, LOAD); } \
    void __asan_store##n##_noabort(uintptr_t p) { note(p, n, STORE); }
ACCESS(1) ACCESS(2) ACCESS(4) ACCESS(8) ACCESS(16)
void __asan_loadN_noabort(uintptr_t p, size_t n) { note(p, n, LOAD); }
void __asan_storeN_noabort(uintptr_t p, size_t n) { note(p, n, STORE); }
void __asan_handle_no_return(void) {}

// Structs are copied by these: under the first name or the second, by clang's version.
void *__wrap_memcpy(void *to, const void *from, size_t n) {
    note((uintptr_t)from, n, LOAD);
    note((uintptr_t)to, n, STORE);
    return memmove(to, from, n);
}
void *__asan_memcpy(void *to, const void *from, size_t n) { return __wrap_memcpy(to, from, n); }
void *__asan_memset(void *to, int byte, size_t n) {
    note((uintptr_t)to, n, STORE);
    return memset(to, byte, n);
}

void __sanitizer_cov_trace_pc(void) {
    if (++steps > request.max_steps) longjmp(stopped, TOO_LONG);
}

void host_undefined(void) { longjmp(stopped, UNDEFINED); }
void host_atomic(uintptr_t address, int operation) { atomic = operation; }

uint64_t host_id(int which, unsigned d) {
    const uint64_t *tables[] = {request.global, request.local, request.offset, group, local, &request.dims};
    if (d > 2) host_undefined(); // devices disagree
    return tables[which][d];
}

// Undefined behaviour traps, and an address far from every buffer faults.
static void on_signal(int number) { longjmp(stopped, number == SIGSEGV || number == SIGBUS ? OUT_OF_BOUNDS : UNDEFINED); }

static ucontext_t scheduler, items[MAX_GROUP];
static uint64_t waiting;

void host_barrier(void) {
    if (!request.barriers) host_undefined();
    waiting++;
    swapcontext(&items[lane], &scheduler);
}

static void run_item(void) { kernel(pointers); }

static void run_group(void) {
    uint64_t size = request.local[0] * request.local[1] * request.local[2];
    for (lane = 0; request.barriers && lane < size; lane++) {
        getcontext(&items[lane]);
        items[lane].uc_stack = (stack_t){.ss_sp = stacks[lane], .ss_size = STACK};
        items[lane].uc_link = &scheduler;
        makecontext(&items[lane], run_item, 0);
    }
    do {
        waiting = 0;
        for (lane = 0; lane < size; lane++) {
            local[0] = lane % request.local[0];
            local[1] = lane / request.local[0] % request.local[1];
            local[2] = lane / request.local[0] / request.local[1];
            if (request.barriers) swapcontext(&scheduler, &items[lane]);
            else run_item();
        }
        if (waiting != 0 && waiting != size) host_undefined();
    } while (waiting);
}

static int run(void) {
    traced = steps = atomic = 0, stored = NULL;
    int status = setjmp(stopped);
    if (status != DONE) return traced = 0, status;
    for (group[2] = 0; group[2] < request.global[2] / request.local[2]; group[2]++)
        for (group[1] = 0; group[1] < request.global[1] / request.local[1]; group[1]++)
            for (group[0] = 0; group[0] < request.global[0] / request.local[0]; group[0]++) run_group();
    settle();
    return DONE;
}

static void require(int holds, const char *what) {
    if (!holds) fprintf(stderr, "cannot %s\n", what), exit(1);
}

static void receive(void *to, size_t size) { require(fread(to, 1, size, stdin) == size, "read a request"); }

int main(int argc, char **argv) {
    require(argc == 3, "start without a library and a size of memory");
    void *library = dlopen(argv[1], RTLD_NOW);
    require(library != NULL, library ? "" : dlerror());
    size_t memory = strtoul(argv[2], NULL, 10);
    int file = memfd_create("buffers", 0);
    require(file >= 0 && ftruncate(file, memory) == 0, "make the memory");
    for (int i = 0; i < MAX_ARGS; i++) {
        void *view = (void *)(FIRST_VIEW + i * VIEW_STEP);
        require(mmap(view, memory, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) == view, "map the memory");
    }
    sigaltstack(&(stack_t){.ss_sp = stacks[MAX_GROUP], .ss_size = STACK}, NULL);
    const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_NODEFER | SA_ONSTACK}, NULL);

    while (fread(&request, sizeof request, 1, stdin) == 1) {
        require(request.args <= MAX_ARGS && request.memory <= memory, "hold the arguments");
        require(request.local[0] * request.local[1] * request.local[2] <= MAX_GROUP, "hold a work-group");
        receive((void *)FIRST_VIEW, request.memory);
        for (size_t i = 0; i < request.args; i++) {
            receive(&args[i], sizeof args[i]);
            pointers[i] = args[i].buffer ? (char *)FIRST_VIEW + i * VIEW_STEP + args[i].start : values[i];
            require(args[i].buffer || args[i].size <= VALUE, "hold a value");
            if (!args[i].buffer) receive(values[i], args[i].size);
        }
        char name[32];
        snprintf(name, sizeof name, "host_call_%lu", request.kernel);
        require((kernel = (void (*)(char **))dlsym(library, name)) != NULL, "find the kernel");
        uint64_t status = run();
        fwrite((uint64_t[]){status, steps, traced}, 8, 3, stdout);
        fwrite(trace, 1, traced, stdout);
        fflush(stdout);
    }
    return 0;
}
