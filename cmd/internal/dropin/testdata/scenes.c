/* scenes NAME... plays each scene, and fails at the first thing that is not as OpenCL says. */

#include "host.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { n = 1024, bytes = n * sizeof(int) };

#define ADD "kernel void add(global int *x, int k) { x[get_global_id(0)] += k; }\n"
/* hpart's compiler does not know this type of clang's. */
#define REFUSED "kernel void odd(global int *x) { x[0] = (_BitInt(7))x[0]; }\n"

static cl_command_queue queue;

static cl_mem ramp(void) {
    int values[n];
    for (int i = 0; i < n; i++)
        values[i] = i;
    return new_buffer(CL_MEM_COPY_HOST_PTR, bytes, values);
}

static void add_after(cl_command_queue q, cl_kernel kernel, cl_mem x, int k, cl_event after, cl_event *done) {
    SET(kernel, 0, x);
    SET(kernel, 1, k);
    OK(clEnqueueNDRangeKernel(q, kernel, 1, NULL, (size_t[]){n}, (size_t[]){16}, after != NULL, after ? &after : NULL, done));
}

static void add(cl_kernel kernel, cl_mem x, int k) { add_after(queue, kernel, x, k, NULL, NULL); }

static void expect_values(const int *values, int start) {
    for (int i = 0; i < n; i++)
        EQUAL(values[i], i + start);
}

static void expect_on(cl_command_queue q, cl_mem x, int start) {
    int values[n];
    OK(clEnqueueReadBuffer(q, x, CL_TRUE, 0, bytes, values, 0, NULL, NULL));
    expect_values(values, start);
}

static void expect_adds(cl_program program) {
    cl_mem x = ramp();
    add(new_kernel(program, "add"), x, 5);
    expect_on(queue, x, 5);
}

static cl_int status_of(cl_event event) {
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static void plain(void) { expect_adds(build(ADD, "")); }

static void refused(void) { expect_adds(build(ADD REFUSED, "")); }

/* 20 launches that are passed through, on bytes that nothing else touches in between. */
static void refused_loop(void) {
    cl_kernel kernel = new_kernel(build(ADD REFUSED, ""), "add");
    cl_mem x = ramp();
    for (int round = 1; round <= 2; round++) {
        for (int i = 0; i < 10; i++)
            add(kernel, x, 1);
        expect_on(queue, x, 10 * round);
    }
}

/* Kernels that are passed through take turns with every other way to a buffer's bytes. */
static void refused_turns(void) {
    cl_kernel passed = new_kernel(build(ADD REFUSED, ""), "add"), taken = new_kernel(build(ADD, ""), "add");
    cl_mem whole = new_buffer(0, 2 * bytes, NULL), low = new_part(whole, 0, bytes), high = new_part(whole, bytes, bytes), x = ramp();
    add(passed, x, 1);
    OK(clEnqueueCopyBuffer(queue, x, low, 0, 0, bytes, 0, NULL, NULL));
    add(passed, low, 2);
    OK(clEnqueueCopyBuffer(queue, x, high, 0, 0, bytes, 0, NULL, NULL));
    add(passed, high, 4);
    add(taken, low, 8);
    add(passed, high, 16);
    expect_on(queue, low, 11);
    int *mapped = clEnqueueMapBuffer(queue, high, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, NULL);
    expect_values(mapped, 21);
    add(passed, low, 32);
    for (int i = 0; i < n; i++)
        mapped[i] += 64;
    OK(clEnqueueUnmapMemObject(queue, high, mapped, 0, NULL, NULL));
    add(passed, high, 128);
    expect_on(queue, low, 43);
    expect_on(queue, high, 213);
    OK(clReleaseMemObject(x));
}

/* A buffer that has been mapped, or that the program has lent, stays on the device too. Only what the host asks for moves. */
static void refused_maps(void) {
    static _Alignas(128) int lent[n];
    cl_kernel kernel = new_kernel(build(ADD REFUSED, ""), "add");
    cl_mem both[] = {new_buffer(0, bytes, NULL), new_buffer(CL_MEM_USE_HOST_PTR, bytes, lent)};
    for (size_t b = 0; b < COUNT(both); b++) {
        for (int round = 0; round < 2; round++) {
            int *one = clEnqueueMapBuffer(queue, both[b], CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 40, sizeof *one, 0, NULL, NULL, NULL);
            EQUAL(*one, 110 * round);
            *one += 100;
            OK(clEnqueueUnmapMemObject(queue, both[b], one, 0, NULL, NULL));
            for (int i = 0; i < 10; i++)
                add(kernel, both[b], 1);
        }
    }
    /* The host's bytes are the true ones in a write from where they lie. */
    OK(clFinish(queue));
    lent[0] = 7;
    OK(clEnqueueWriteBuffer(queue, both[1], CL_TRUE, 0, sizeof *lent, lent, 0, NULL, NULL));
    add(kernel, both[1], 1);
    OK(clEnqueueReadBuffer(queue, both[1], CL_TRUE, 0, 2 * sizeof *lent, lent, 0, NULL, NULL));
    EQUAL(lent[0], 8);
    EQUAL(lent[1], 21);
}

/* Two images take turns on the device, and a few pixels across two slices come home. */
static void refused_images(void) {
    enum { width = 8, height = 4, depth = 3 };
    cl_kernel kernel = new_kernel(build(REFUSED "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n"
                                                "kernel void next(read_only image3d_t from, write_only image3d_t to) {\n"
                                                "  int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);\n"
                                                "  write_imageui(to, at, read_imageui(from, at) + (uint4)(1, 0, 0, 0)); }", ""), "next");
    cl_uint pixels[depth * height * width];
    for (cl_uint i = 0; i < COUNT(pixels); i++)
        pixels[i] = i;
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE3D, .image_width = width, .image_height = height, .image_depth = depth};
    cl_mem pair[2];
    for (int i = 0; i < 2; i++)
        pair[i] = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &desc, pixels, NULL);
    for (int i = 0; i < 10; i++) {
        SET(kernel, 0, pair[i % 2]);
        SET(kernel, 1, pair[1 - i % 2]);
        OK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, (size_t[]){width, height, depth}, NULL, 0, NULL, NULL));
    }
    OK(clEnqueueReadImage(queue, pair[0], CL_TRUE, (size_t[]){3, 1, 0}, (size_t[]){1, 2, 2}, 0, 0, pixels, 0, NULL, NULL));
    for (int i = 0; i < 4; i++)
        EQUAL(pixels[i], 10 + 3 + (1 + i % 2) * width + i / 2 * width * height);
    OK(clEnqueueReadImage(queue, pair[0], CL_TRUE, (size_t[3]){0}, (size_t[]){width, height, depth}, 0, 0, pixels, 0, NULL, NULL));
    for (size_t i = 0; i < COUNT(pixels); i++)
        EQUAL(pixels[i], 10 + i);
}

/* Kernels that go outside their buffers in the ways that drivers let pass. */
static void straying(void) {
    cl_program program = build("kernel void before(global volatile int *x, int k) { x[get_global_id(0)] += x[-1] * k + 1; }\n"
                               "kernel void beyond(global int *x, int k) { x[get_global_id(0) + 1024] += k; }", "");
    cl_kernel before = new_kernel(program, "before"), beyond = new_kernel(program, "beyond"), taken = new_kernel(build(ADD, ""), "add");
    cl_mem x = ramp();
    add(before, x, 0);
    expect_on(queue, x, 1);

    /* Beyond a sub-buffer lies the rest of its parent, which a kernel may write though it is read-only. */
    cl_mem whole = new_buffer(CL_MEM_READ_ONLY, 2 * bytes, NULL), low = new_part(whole, 0, bytes), high = new_part(whole, bytes, bytes);
    OK(clEnqueueCopyBuffer(queue, x, high, 0, 0, bytes, 0, NULL, NULL));
    add(beyond, low, 2);
    add(taken, high, 4);
    add(beyond, low, 8);
    expect_on(queue, high, 15);
}

/* Here nothing tells hpart that the kernel reads before its buffer. The last is too large for any gap between mappings. */
static void refused_straying(void) {
    cl_kernel kernel = new_kernel(build(REFUSED "kernel void add(global volatile int *x, int k) { x[get_global_id(0)] += x[-1] * k + 1; }", ""), "add");
    for (size_t size = bytes; size <= 1 << 27; size *= 8) {
        int value;
        cl_mem x = new_buffer(0, size, NULL);
        add(kernel, x, 0);
        OK(clEnqueueReadBuffer(queue, x, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
        EQUAL(value, 1);
    }
}

/* OpenCL leaves a new buffer's contents open, but programs rely on those of fresh memory. */
static void reusing(void) {
    cl_kernel kernel = new_kernel(build(ADD, ""), "add");
    for (int round = 0; round < 4; round++) {
        int values[n];
        cl_mem x = new_buffer(round % 2 ? CL_MEM_ALLOC_HOST_PTR : 0, bytes, NULL), y = ramp();
        add(kernel, x, 7);
        add(kernel, y, round);
        OK(clEnqueueReadBuffer(queue, x, CL_TRUE, 0, bytes, values, 0, NULL, NULL));
        for (int i = 0; i < n; i++)
            EQUAL(values[i], 7);
        expect_on(queue, y, round);
        OK(clReleaseMemObject(x));
        OK(clReleaseMemObject(y));
    }
}

/* What a failed launch has lost stays with its own buffer. */
static void reusing_lost(void) {
    cl_mem x = ramp();
    add(new_kernel(build("kernel void stray(global int *x, int k) { x[get_global_id(0)] = x[k * x[1]]++; }", ""), "stray"), x, 1 << 20);
    EQUAL(clFinish(queue), CL_OUT_OF_RESOURCES);
    OK(clReleaseMemObject(x));
    reusing();
}

static void empty_wait_list(void) {
    cl_event none = NULL;
    int value = 0;
    printf("%d\n", clEnqueueWriteBuffer(queue, ramp(), CL_TRUE, 0, sizeof value, &value, 0, &none, NULL));
}

static void beyond_the_limit(void) {
    cl_ulong limit;
    OK(clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof limit, &limit, NULL));
    cl_mem large = new_buffer(0, limit + bytes, NULL), end = new_part(large, limit, bytes);
    OK(clEnqueueCopyBuffer(queue, ramp(), end, 0, 0, bytes, 0, NULL, NULL));
    add(new_kernel(build(ADD, ""), "add"), end, 5);
    expect_on(queue, end, 5);
}

static void user_events(void) {
    cl_kernel kernel = new_kernel(build(ADD, ""), "add");
    cl_command_queue loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem x = ramp();
    cl_event gate = clCreateUserEvent(context, NULL), held, behind, overtaking;

    /* What does not wait for the gate overtakes what does, even on the same bytes. */
    add_after(loose, kernel, x, 100, gate, &held);
    add_after(loose, kernel, x, 1, NULL, &overtaking);
    OK(clWaitForEvents(1, &overtaking));
    expect_on(queue, x, 1);
    EQUAL(status_of(held) > CL_COMPLETE, 1);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EQUAL(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    while (status_of(held) != CL_COMPLETE)
        usleep(100);
    expect_on(queue, x, 101);

    /* A failed gate ends what waits behind it, and the queue goes on. */
    gate = clCreateUserEvent(context, NULL);
    add_after(queue, kernel, x, 100, gate, &held);
    add_after(queue, kernel, x, 100, NULL, &behind);
    OK(clSetUserEventStatus(gate, -1));
    EQUAL(clWaitForEvents(1, &behind), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    EQUAL(status_of(held) < 0, 1);
    expect_on(queue, x, 101);

    /* A gate that never opens does not keep the process from ending. */
    add_after(loose, kernel, x, 100, clCreateUserEvent(context, NULL), NULL);
}

static sem_t called;

static void on_event(cl_event event, cl_int status, void *x) {
    EQUAL(status, CL_COMPLETE);
    EQUAL(status_of(event), CL_COMPLETE);
    OK(clReleaseMemObject(x));
}

static void on_release(cl_mem x, void *count) {
    (void)x;
    EQUAL(++*(int *)count, 1);
    sem_post(&called);
}

static void callbacks(void) {
    static int releases;
    cl_kernel kernel = new_kernel(build(ADD, ""), "add");
    cl_mem x = ramp();
    cl_event gate = clCreateUserEvent(context, NULL), done;
    sem_init(&called, 0, 0);
    OK(clSetMemObjectDestructorCallback(x, on_release, &releases));
    add_after(queue, kernel, x, 1, gate, &done);
    OK(clSetEventCallback(done, CL_COMPLETE, on_event, x));
    OK(clReleaseEvent(done));
    OK(clReleaseKernel(kernel));
    EQUAL(releases, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    while (sem_wait(&called))
        ;
    EQUAL(clRetainMemObject(x) == CL_SUCCESS, 0);
}

static void profiling(void) {
    cl_kernel kernel = new_kernel(build(ADD, ""), "add");
    cl_command_queue timed = new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_event events[3];
    cl_ulong times[4], last_end = 0;
    add_after(timed, kernel, ramp(), 1, NULL, &events[0]);
    add_after(timed, kernel, ramp(), 1, NULL, &events[1]);
    add_after(queue, kernel, ramp(), 1, NULL, &events[2]);
    OK(clWaitForEvents(3, events));
    for (int e = 0; e < 2; e++) {
        for (cl_uint i = 0; i < 4; i++)
            OK(clGetEventProfilingInfo(events[e], CL_PROFILING_COMMAND_QUEUED + i, sizeof *times, &times[i], NULL));
        EQUAL(times[0] <= times[1] && times[1] <= times[2] && times[2] < times[3] && last_end <= times[2], 1);
        last_end = times[3];
    }
    EQUAL(clGetEventProfilingInfo(events[2], CL_PROFILING_COMMAND_END, sizeof *times, times, NULL), CL_PROFILING_INFO_NOT_AVAILABLE);
}

static unsigned char *binary_of(cl_program program, size_t *size) {
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof *size, size, NULL));
    unsigned char *binary = malloc(*size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    return binary;
}

static cl_program from_binary(const unsigned char *binary, size_t size, cl_int want) {
    cl_int status, binary_status;
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, &binary_status, &status);
    EQUAL(status, want);
    EQUAL(binary_status, want);
    return program;
}

static cl_program reloaded(cl_program program) {
    size_t size;
    unsigned char *binary = binary_of(program, &size);
    return from_binary(binary, size, CL_SUCCESS);
}

static void binaries(void) {
    cl_program program = reloaded(build(ADD, ""));
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    expect_adds(program);

    size_t size;
    unsigned char *binary = binary_of(program, &size);
    for (size_t at = 0; at < size; at += at < 32 || size - at < 64 ? 1 : size / 50) {
        binary[at] ^= 1;
        from_binary(binary, size, CL_INVALID_BINARY);
        binary[at] ^= 1;
        if (at > 0)
            from_binary(binary, at, CL_INVALID_BINARY);
    }
}

static void refused_binary(void) {
    cl_program program = reloaded(build(ADD REFUSED, ""));
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    expect_adds(program);
}

static void save(void) {
    size_t size;
    unsigned char *binary = binary_of(build(ADD, ""), &size);
    FILE *file = fopen(getenv("BINARY"), "wb");
    EQUAL(fwrite(binary, 1, size, file), size);
    OK(fclose(file));
}

static void load(void) {
    static unsigned char binary[1 << 22];
    size_t size = fread(binary, 1, sizeof binary, fopen(getenv("BINARY"), "rb"));
    cl_program program = from_binary(binary, size, CL_SUCCESS);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    expect_adds(program);
}

static cl_program object(const char *source) {
    cl_program program = new_program(source), header = new_program("#define SAME(k) (k)\n");
    OK(clCompileProgram(program, 0, NULL, NULL, 1, &header, (const char *[]){"my/same.h"}, NULL, NULL));
    return program;
}

static cl_program link_two(cl_program a, cl_program b, const char *options, cl_int want) {
    cl_int status;
    cl_program linked = clLinkProgram(context, 0, NULL, options, b ? 2 : 1, (cl_program[]){a, b}, NULL, NULL, &status);
    EQUAL(status, want);
    return linked;
}

#define CALLER "int plus(int, int);\nkernel void add(global int *x, int k) { x[get_global_id(0)] = plus(x[get_global_id(0)], SAME(k)); }\n"

static void linking(void) {
    cl_program caller = object("#include \"my/same.h\"\n" CALLER);
    cl_program library = link_two(object("int plus(int a, int b) { return a + b; }"), NULL, "-create-library", CL_SUCCESS);
    expect_adds(link_two(reloaded(caller), reloaded(library), NULL, CL_SUCCESS));
    link_two(caller, NULL, NULL, CL_LINK_PROGRAM_FAILURE);
}

/* As one file, the first object's macro would change the second. */
static void linking_macros(void) {
    cl_program caller = object("#define SAME(k) (k)\n" CALLER);
    cl_program callee = object("#ifndef SAME\n#define SIGN 1\n#else\n#define SIGN -1\n#endif\nint plus(int a, int b) { return a + SIGN * b; }");
    expect_adds(link_two(caller, callee, NULL, CL_SUCCESS));
}

/* As one file, the first object's type would clash with the second's. */
static void linking_types(void) {
    cl_program caller = object("typedef int T;\n#define SAME(k) (T)(k)\n" CALLER);
    expect_adds(link_two(caller, object("typedef long T; int plus(int a, int b) { return (T)a + b; }"), NULL, CL_SUCCESS));
}

/* With no driver, a little overreading is harmless, and nothing reads the results of a launch that was refused. */
static void unbacked(void) {
    int value;
    cl_mem x = ramp();
    add(new_kernel(build("kernel void near(global int *x, int k) { x[get_global_id(0)] += k * (x[n + 999] + 1); }", "-Dn=1024"), "near"), x, 3);
    expect_on(queue, x, 3);
    add(new_kernel(build("kernel void far(global int *x, int k) { x[get_global_id(0) + 9999999] = k; }", ""), "far"), x, 1);
    EQUAL(clEnqueueReadBuffer(queue, x, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL), CL_OUT_OF_RESOURCES);
    EQUAL(clFinish(queue), CL_OUT_OF_RESOURCES);
}

static void build_errors(void) {
    char log[4096];
    cl_program program = new_program("kernel void k(global int *x) { x[0] = missing; }");
    EQUAL(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    EQUAL(strstr(log, "missing") != NULL, 1);
    EQUAL(clBuildProgram(program, 0, NULL, "-Dmissing=1 -nonsense", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
    OK(clBuildProgram(program, 0, NULL, "-Dmissing=1", NULL, NULL));

    cl_uint arguments;
    cl_kernel kernel = new_kernel(program, "k");
    OK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments, NULL));
    EQUAL(arguments, 1);
    EQUAL(clSetKernelArg(kernel, 1, sizeof arguments, &arguments), CL_INVALID_ARG_INDEX);
    EQUAL(clEnqueueTask(queue, kernel, 0, NULL, NULL), CL_INVALID_KERNEL_ARGS);
    EQUAL(clBuildProgram(program, 0, NULL, "-Dmissing=2", NULL, NULL), CL_INVALID_OPERATION);
}

static void assembly(void) {
    cl_program program = new_program("kernel void k(global int *x) { __asm__(\"nothing\" : \"=?\"(x[0])); }");
    EQUAL(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
}

static void included(void) {
    for (int k = 1; k <= 2; k++) {
        FILE *header = fopen("step.h", "w");
        fprintf(header, "#define STEP %d\n", k);
        OK(fclose(header));
        cl_mem x = ramp();
        add(new_kernel(build("#include \"step.h\"\nkernel void add(global int *x, int k) { x[get_global_id(0)] += STEP; }", "-I."), "add"), x, 0);
        expect_on(queue, x, k);
    }
}

/* A launch that is passed through later still has the header as it was at the build. */
static void included_earlier(void) {
    FILE *header = fopen("step.h", "w");
    fputs("#define STEP 4\n", header);
    OK(fclose(header));
    cl_kernel kernel = new_kernel(build("#include \"step.h\"\nkernel void put(global int *x) { x[0] = STEP; }", "-I."), "put");
    OK(remove("step.h"));
    int *x = clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0);
    OK(clSetKernelArgSVMPointer(kernel, 0, x));
    OK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, x, bytes, 0, NULL, NULL));
    EQUAL(x[0], 4);
}

/* A buffer works in place, though the last one on that memory was released with its unmap under way. */
static void lending_again(void) {
    static _Alignas(128) int lent[n];
    cl_kernel kernel = new_kernel(build(ADD, ""), "add");
    for (int round = 1; round <= 100; round++) {
        cl_mem x = new_buffer(CL_MEM_USE_HOST_PTR, bytes, lent);
        add(kernel, x, 1);
        OK(clFinish(queue));
        EQUAL(lent[0], round);
        clEnqueueMapBuffer(queue, x, CL_TRUE, CL_MAP_READ, 0, bytes, 0, NULL, NULL, NULL);
        OK(clEnqueueUnmapMemObject(queue, x, lent, 0, NULL, NULL));
        OK(clReleaseMemObject(x));
    }
}

/* The program's pointers lead into other buffers: a map that stays, and arrays that it has lent. */
static void host_pointers(void) {
    cl_kernel kernel = new_kernel(build(ADD, ""), "add");
    cl_mem x = ramp(), pinned = new_buffer(CL_MEM_ALLOC_HOST_PTR, bytes, NULL);
    int *staging = clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, NULL);
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < n; i++)
            staging[i] = i + 10 * round;
        OK(clEnqueueWriteBuffer(queue, x, CL_FALSE, 0, bytes, staging, 0, NULL, NULL));
        add(kernel, x, 1);
        OK(clEnqueueReadBuffer(queue, x, CL_TRUE, 0, bytes, staging, 0, NULL, NULL));
        expect_values(staging, 10 * round + 1);
    }

    static _Alignas(128) int lent[n];
    memcpy(lent, staging, bytes);
    cl_mem half = new_buffer(CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, bytes / 2, lent + n / 4);
    add(kernel, x, 7);
    OK(clEnqueueWriteBuffer(queue, x, CL_TRUE, 0, bytes, lent, 0, NULL, NULL));
    expect_on(queue, x, 21);

    /* The first shares the array with half, and the second has it to itself. */
    for (int round = 1; round <= 2; round++) {
        cl_mem whole = new_buffer(CL_MEM_USE_HOST_PTR, bytes, lent);
        add(kernel, whole, 1);
        EQUAL(clEnqueueMapBuffer(queue, whole, CL_TRUE, CL_MAP_READ, 0, bytes, 0, NULL, NULL, NULL) == lent, 1);
        expect_values(lent, 20 + 2 * round);
        OK(clEnqueueUnmapMemObject(queue, whole, lent, 0, NULL, NULL));
        add(kernel, whole, 1);
        OK(clEnqueueReadBuffer(queue, whole, CL_TRUE, 0, bytes, lent, 0, NULL, NULL));
        expect_values(lent, 21 + 2 * round);
        OK(clReleaseMemObject(whole));
        if (round == 1)
            OK(clReleaseMemObject(half));
    }
}

static void overreading(void) {
    cl_kernel kernel = new_kernel(build("kernel void first(global int *y, global const int *x) {\n"
                                        "  y[get_global_id(0)] = vload2(0, x + get_global_id(0)).x; }", ""), "first");
    cl_mem x = ramp(), y = new_buffer(0, bytes, NULL);
    SET(kernel, 0, y);
    SET(kernel, 1, x);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){n}, (size_t[]){16}, 0, NULL, NULL));
    expect_on(queue, y, 0);
}

/* Drivers drop a write outside an image. ffmpeg runs a kernel over its smaller planes with the range of the largest. */
static void beyond_an_image(void) {
    enum { side = 20 };
    cl_kernel kernel = new_kernel(build("kernel void number(write_only image2d_t to) {\n"
                                        "  int2 at = (int2)(get_global_id(0), get_global_id(1)) - 1;\n"
                                        "  write_imageui(to, at, (uint4)(at.x, at.y, 0, 0)); }", ""), "number");
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = side, .image_height = side};
    cl_mem image = clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &desc, NULL, NULL);
    SET(kernel, 0, image);
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){2 * side, 2 * side}, NULL, 0, NULL, NULL));
    cl_uint pixels[side * side];
    OK(clEnqueueReadImage(queue, image, CL_TRUE, (size_t[3]){0}, (size_t[]){side, side, 1}, 0, 0, pixels, 0, NULL, NULL));
    for (size_t i = 0; i < COUNT(pixels); i++)
        EQUAL(pixels[i], i % side + i / side * 256);
}

/* Every kind of image keeps its pixels, through padded rows and slices. */
static void images(void) {
    static const struct {
        cl_mem_object_type type;
        size_t extent[3];
    } kinds[] = {{CL_MEM_OBJECT_IMAGE1D, {5, 1, 1}}, {CL_MEM_OBJECT_IMAGE1D_ARRAY, {5, 3, 1}}, {CL_MEM_OBJECT_IMAGE2D, {5, 3, 1}},
                 {CL_MEM_OBJECT_IMAGE2D_ARRAY, {5, 3, 2}}, {CL_MEM_OBJECT_IMAGE3D, {5, 3, 2}}};
    for (size_t k = 0; k < COUNT(kinds); k++) {
        static cl_uint padded[2][4][8];
        cl_uint packed[2 * 3 * 5];
        const size_t *extent = kinds[k].extent, origin[3] = {0}, corner[3] = {extent[0] - 1, extent[1] - 1, extent[2] - 1};
        for (cl_uint i = 0; i < 2 * 4 * 8; i++)
            padded[i / 32][i / 8 % 4][i % 8] = i;
        cl_image_desc desc = {.image_type = kinds[k].type, .image_width = 5, .image_height = 3, .image_depth = 2,
                              .image_array_size = extent[2] > 1 ? 2 : 3, .image_row_pitch = sizeof padded[0][0],
                              .image_slice_pitch = extent[2] > 1 ? sizeof padded[0] : 0};
        cl_int status;
        cl_mem image = clCreateImage(context, CL_MEM_USE_HOST_PTR, &(cl_image_format){CL_BGRA, CL_UNORM_INT8}, &desc, padded, &status);
        OK(status);
        cl_mem buffer = new_buffer(0, sizeof packed, NULL);
        OK(clEnqueueFillImage(queue, image, (float[]){2, 0.5f, -1, 0.2f}, corner, (size_t[]){1, 1, 1}, 0, NULL, NULL));
        OK(clEnqueueCopyImageToBuffer(queue, image, buffer, origin, extent, 0, 0, NULL, NULL));
        OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof packed, packed, 0, NULL, NULL));
        size_t last = extent[0] * extent[1] * extent[2] - 1, row, slice;
        for (size_t i = 0; i < last; i++)
            EQUAL(packed[i], i / 15 * 32 + i / 5 % 3 * 8 + i % 5);
        EQUAL(packed[last], 0x33ff8000);
        cl_uint *mapped = clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, corner, (size_t[]){1, 1, 1}, &row, &slice, 0, NULL, NULL, NULL);
        EQUAL(mapped == &padded[corner[2]][corner[1]][corner[0]] && row == sizeof padded[0][0], 1);
        EQUAL(*mapped, 0x33ff8000);
        EQUAL(clEnqueueReadImage(queue, image, CL_TRUE, corner, (size_t[]){2, 1, 1}, 0, 0, packed, 0, NULL, NULL), CL_INVALID_VALUE);
        OK(clEnqueueUnmapMemObject(queue, image, mapped, 0, NULL, NULL));
        OK(clFinish(queue));
        OK(clReleaseMemObject(image));
    }
}

static void shared_memory(void) {
    cl_kernel kernel = new_kernel(build(ADD, ""), "add");
    int *x = clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0), values[n], k = 3;
    for (int i = 0; i < n; i++)
        values[i] = i;
    OK(clEnqueueSVMMemcpy(queue, CL_FALSE, x, values, bytes, 0, NULL, NULL));
    OK(clSetKernelArgSVMPointer(kernel, 0, x));
    SET(kernel, 1, k);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){n}, (size_t[]){16}, 0, NULL, NULL));
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, x, bytes, 0, NULL, NULL));
    expect_values(x, 3);
    OK(clEnqueueSVMUnmap(queue, x, 0, NULL, NULL));

    cl_mem over = new_buffer(CL_MEM_USE_HOST_PTR, bytes, x);
    OK(clEnqueueFillBuffer(queue, over, &k, sizeof k, 0, bytes, 0, NULL, NULL));
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, x, bytes, 0, NULL, NULL));
    EQUAL(x[n - 1], k);
    OK(clReleaseMemObject(over));
    clSVMFree(context, x);
}

static void printing(void) {
    cl_kernel kernel = new_kernel(build("kernel void say(int k) { printf(\"%d\\n\", k); }", ""), "say");
    for (int k = 0; k < 20; k++) {
        SET(kernel, 0, k);
        OK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    }
}

static void finish(void) { OK(clFinish(queue)); }

static void *work(void *program) {
    cl_kernel kernel = new_kernel(program, "add");
    cl_command_queue own = new_queue(0);
    for (int round = 0; round < 20; round++) {
        cl_mem x = ramp();
        cl_event done;
        add_after(queue, kernel, x, round, NULL, &done);
        add_after(own, kernel, x, 1, done, NULL);
        OK(clReleaseEvent(done));
        expect_on(own, x, round + 1);
        OK(clReleaseMemObject(x));
    }
    OK(clReleaseCommandQueue(own));
    return NULL;
}

static void threads(void) {
    pthread_t workers[8];
    cl_program program = build(ADD, "");
    for (size_t i = 0; i < COUNT(workers); i++)
        OK(pthread_create(&workers[i], NULL, work, program));
    for (size_t i = 0; i < COUNT(workers); i++)
        OK(pthread_join(workers[i], NULL));
}

/* A child of fork gets an error, where a call into a runtime without threads would hang. */
static void forking(void) {
    int status;
    plain();
    pid_t child = fork();
    if (child == 0)
        exit(clFinish(queue) == CL_DEVICE_NOT_AVAILABLE ? 7 : 1);
    EQUAL(waitpid(child, &status, 0), child);
    EQUAL(WIFEXITED(status) && WEXITSTATUS(status) == 7, 1);
}

/* It launches one shape often enough for its times to be learned, and never waits. */
static void repeating(void) {
    cl_kernel kernel = new_kernel(build(ADD, ""), "add");
    cl_mem x = ramp();
    for (int i = 0; i < 600; i++) {
        add(kernel, x, 1);
        if (i < 300)
            OK(clFinish(queue));
    }
}

static void exit_on_signal(int number) {
    (void)number;
    exit(3);
}

static void exit_in_handler(void) {
    cl_kernel kernel = new_kernel(build(ADD, ""), "add");
    cl_mem x = ramp();
    signal(SIGALRM, exit_on_signal);
    for (int i = 0;; i++) {
        add(kernel, x, 1);
        OK(clFinish(queue));
        if (i == 1000)
            ualarm(1000, 0);
    }
}

static void exit_on_error(const char *message, const void *details, size_t size, void *data) {
    (void)message, (void)details, (void)size, (void)data;
    exit(4);
}

/* Native code fails a launch that writes where an index in memory says, outside its buffer. */
static void exit_in_callback(void) {
    context = clCreateContext(NULL, 1, &device, exit_on_error, NULL, NULL);
    queue = new_queue(0);
    cl_kernel kernel = new_kernel(build("kernel void add(global int *x, int k) { x[x[get_global_id(0)] + k] = 0; }", ""), "add");
    cl_mem x = ramp();
    add(kernel, x, 1 << 20);
    OK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
    clFinish(queue);
}

/* SIGURG is how Go preempts a thread. */
static void *take_signal_stack_away(void *nothing) {
    static char own[1 << 17];
    OK(sigaltstack(&(stack_t){.ss_sp = own, .ss_size = sizeof own}, NULL));
    OK(clFinish(queue));
    OK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL));
    OK(clFinish(queue));
    raise(SIGURG);
    stack_t stack;
    OK(sigaltstack(NULL, &stack));
    EQUAL(stack.ss_flags & SS_DISABLE, 0);
    return nothing;
}

static void no_signal_stack(void) {
    pthread_t thread;
    OK(pthread_create(&thread, NULL, take_signal_stack_away, NULL));
    OK(pthread_join(thread, NULL));
}

static void killed(void) { raise(SIGKILL); }

#define SCENE(name) {#name, name}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(plain), SCENE(refused), SCENE(user_events), SCENE(callbacks), SCENE(profiling), SCENE(binaries),
                  SCENE(refused_binary), SCENE(save), SCENE(load), SCENE(linking), SCENE(linking_macros), SCENE(build_errors),
                  SCENE(included), SCENE(host_pointers), SCENE(overreading), SCENE(images), SCENE(shared_memory),
                  SCENE(printing), SCENE(finish), SCENE(threads), SCENE(forking), SCENE(repeating), SCENE(assembly),
                  SCENE(included_earlier), SCENE(lending_again), SCENE(exit_in_handler), SCENE(exit_in_callback),
                  SCENE(no_signal_stack), SCENE(refused_loop), SCENE(refused_turns), SCENE(empty_wait_list), SCENE(beyond_the_limit),
                  SCENE(refused_maps), SCENE(refused_images), SCENE(straying), SCENE(refused_straying),
                  SCENE(linking_types), SCENE(unbacked),
                  SCENE(beyond_an_image), SCENE(reusing), SCENE(reusing_lost), SCENE(killed)};
    open_device();
    queue = new_queue(0);
    for (int i = 1; i < argc; i++) {
        size_t s = 0;
        while (s < COUNT(scenes) && strcmp(scenes[s].name, argv[i]))
            s++;
        EQUAL(s < COUNT(scenes), 1);
        scenes[s].play();
    }
    return 0;
}
