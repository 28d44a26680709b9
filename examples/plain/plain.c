#define _POSIX_C_SOURCE 200809L

#include "plain.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "plain OpenCL: error %d in %s\n", status, what);
        exit(1);
    }
}

#define CHECK(call) check(call, #call)

static void open_device(plain_device *d, cl_device_id id, const char *source)
{
    cl_int status;
    cl_device_type type;
    char name[1024];
    CHECK(clGetDeviceInfo(id, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    CHECK(clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof name, name, NULL));
    snprintf(d->name, sizeof d->name, "%.100s", name);
    d->is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
    d->context = clCreateContext(NULL, 1, &id, NULL, NULL, &status);
    check(status, "clCreateContext");
    d->queue = clCreateCommandQueue(d->context, id, 0, &status);
    check(status, "clCreateCommandQueue");
    d->program = clCreateProgramWithSource(d->context, 1, &source, NULL, &status);
    check(status, "clCreateProgramWithSource");
    CHECK(clBuildProgram(d->program, 1, &id, "", NULL, NULL));
}

int plain_open(const char *source, plain_device devices[MAX_DEVICES])
{
    cl_platform_id platforms[MAX_DEVICES];
    cl_uint platform_count;
    int count = 0;
    CHECK(clGetPlatformIDs(MAX_DEVICES, platforms, &platform_count));
    for (cl_uint p = 0; p < platform_count && p < MAX_DEVICES; p++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint found;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &found) != CL_SUCCESS)
            continue;
        for (cl_uint i = 0; i < found && count < MAX_DEVICES; i++)
            open_device(&devices[count++], ids[i], source);
    }
    check(count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND, "clGetDeviceIDs");
    return count;
}

static float *pin(const plain_device *d, size_t n)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(d->context, CL_MEM_ALLOC_HOST_PTR, n * sizeof(float), NULL, &status);
    check(status, "clCreateBuffer");
    float *p = clEnqueueMapBuffer(d->queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                  n * sizeof(float), 0, NULL, NULL, &status);
    check(status, "clEnqueueMapBuffer");
    return p;
}

arrays plain_pinned(const plain_device *d, size_t n) { return (arrays){pin(d, n), pin(d, n), pin(d, n)}; }

plain_call plain_prepare(const plain_device *d, const char *kernel, arrays host, size_t n, int in_place)
{
    cl_int status;
    plain_call call = {.device = d, .host = host, .n = n, .in_place = in_place};
    call.kernel = clCreateKernel(d->program, kernel, &status);
    check(status, "clCreateKernel");
    float *memory[3] = {host.a, host.b, host.out};
    for (int i = 0; i < 3; i++) {
        cl_mem_flags flags = i < 2 ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY;
        call.buffers[i] = clCreateBuffer(d->context, flags | (in_place ? CL_MEM_USE_HOST_PTR : 0),
                                         n * sizeof(float), in_place ? memory[i] : NULL, &status);
        check(status, "clCreateBuffer");
        CHECK(clSetKernelArg(call.kernel, i, sizeof(cl_mem), &call.buffers[i]));
    }
    return call;
}

void plain_run(const plain_call *c)
{
    cl_command_queue queue = c->device->queue;
    size_t bytes = c->n * sizeof(float);
    if (!c->in_place) {
        CHECK(clEnqueueWriteBuffer(queue, c->buffers[0], CL_FALSE, 0, bytes, c->host.a, 0, NULL, NULL));
        CHECK(clEnqueueWriteBuffer(queue, c->buffers[1], CL_FALSE, 0, bytes, c->host.b, 0, NULL, NULL));
    }
    CHECK(clEnqueueNDRangeKernel(queue, c->kernel, 1, NULL, &c->n, NULL, 0, NULL, NULL));
    if (c->in_place) {
        /* Mapping is what makes the results the host's; on a CPU it copies nothing. */
        cl_int status;
        void *p = clEnqueueMapBuffer(queue, c->buffers[2], CL_FALSE, CL_MAP_READ, 0, bytes, 0, NULL, NULL, &status);
        check(status, "clEnqueueMapBuffer");
        CHECK(clEnqueueUnmapMemObject(queue, c->buffers[2], p, 0, NULL, NULL));
        CHECK(clFinish(queue));
    } else {
        CHECK(clEnqueueReadBuffer(queue, c->buffers[2], CL_TRUE, 0, bytes, c->host.out, 0, NULL, NULL));
    }
}

void plain_release(const plain_call *c)
{
    for (int i = 0; i < 3; i++)
        CHECK(clReleaseMemObject(c->buffers[i]));
    CHECK(clReleaseKernel(c->kernel));
}

static float *allocate(size_t n)
{
    void *p;
    if (posix_memalign(&p, 4096, n * sizeof(float))) {
        fprintf(stderr, "no memory for %zu floats\n", n);
        exit(1);
    }
    return p;
}

arrays ordinary_arrays(size_t n) { return (arrays){allocate(n), allocate(n), allocate(n)}; }

arrays pinned_arrays(hpart_context *ctx, size_t n)
{
    arrays x = {hpart_alloc(ctx, n, sizeof(float)), hpart_alloc(ctx, n, sizeof(float)),
                hpart_alloc(ctx, n, sizeof(float))};
    must(x.a && x.b && x.out ? HPART_OK : HPART_FAILED);
    return x;
}

void fill_inputs(arrays x, size_t n)
{
    uint64_t state = 1;
    for (size_t i = 0; i < n; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        x.a[i] = (float)(state >> 44) / (1 << 20);
        x.b[i] = (float)(state >> 24 & 0xfffff) / (1 << 20);
    }
}

void spoil(float *out, size_t n) { memset(out, 0xff, n * sizeof(float)); }

size_t count_different(const float *got, const float *want, size_t n)
{
    size_t count = 0;
    for (size_t i = 0; i < n; i++)
        count += !(fabsf(got[i] - want[i]) <= 1e-4f * (1 + fabsf(want[i])));
    return count;
}

double now_ms(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return 1e3 * t.tv_sec + 1e-6 * t.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double median(double *times, int count)
{
    qsort(times, count, sizeof *times, ascending);
    return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

void must(hpart_status status)
{
    if (status != HPART_OK) {
        fprintf(stderr, "hpart: %s\n", hpart_error());
        exit(1);
    }
}

hpart_context *open_hpart(void)
{
    hpart_options options = hpart_default_options();
    options.flags = HPART_REPORT;
    hpart_context *ctx;
    must(hpart_open(&options, &ctx));
    for (size_t i = 0; i < hpart_device_count(ctx); i++)
        printf("%s: %s\n", hpart_device_at(ctx, i)->type, hpart_device_at(ctx, i)->name);
    return ctx;
}

void describe_split(const hpart_context *ctx, char *text, size_t size)
{
    const hpart_report *report = hpart_last_report();
    size_t length = 0;
    text[0] = '\0';
    for (size_t i = 0; i < report->device_count && length < size; i++) {
        if (report->devices[i]->share > 0)
            length += snprintf(text + length, size - length, "%s%s %.0f%%", length ? " " : "",
                               hpart_device_at(ctx, i)->type, report->devices[i]->share);
    }
}
