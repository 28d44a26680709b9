/* A plain OpenCL program for measure.py. It prints lines of a name and a time in seconds.
 *
 *     round-trip start      builds a kernel and runs it once, to be timed from outside
 *     round-trip enqueue    the cost of one small launch among many
 *     round-trip copies     writes 64 MiB of ordinary memory, runs a kernel and reads the result */

#define _POSIX_C_SOURCE 200809L
#define CL_TARGET_OPENCL_VERSION 120

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *source =
    "kernel void gamma(global const float *x, global float *y) { size_t i = get_global_id(0); y[i] = sqrt(x[i]); }";

enum { large = 1 << 24, small = 256, rounds = 15, burst = 2000 };

static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem in, out;
static float *x, *y;

static void check(cl_int status) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d\n", status);
        exit(1);
    }
}

static double now(clockid_t clock) {
    struct timespec t;
    clock_gettime(clock, &t);
    return (double)t.tv_sec + (double)t.tv_nsec * 1e-9;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_median(const char *name, double *times) {
    qsort(times, rounds, sizeof *times, ascending);
    printf("%s %g\n", name, times[rounds / 2]);
}

static void set_up(size_t n) {
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    kernel = clCreateKernel(program, "gamma", NULL);
    in = clCreateBuffer(context, CL_MEM_READ_ONLY, n * sizeof *x, NULL, NULL);
    out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, n * sizeof *y, NULL, NULL);
    check(clSetKernelArg(kernel, 0, sizeof in, &in));
    check(clSetKernelArg(kernel, 1, sizeof out, &out));
    x = malloc(n * sizeof *x);
    y = malloc(n * sizeof *y);
    for (size_t i = 0; i < n; i++)
        x[i] = (float)(i % 1000 * (i % 1000));
}

static void launch(size_t n) { check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &n, NULL, 0, NULL, NULL)); }

static double round_trip(size_t n, cl_bool blocking) {
    memset(y, 0, n * sizeof *y);
    double start = now(CLOCK_MONOTONIC);
    check(clEnqueueWriteBuffer(queue, in, blocking, 0, n * sizeof *x, x, 0, NULL, NULL));
    launch(n);
    check(clEnqueueReadBuffer(queue, out, blocking, 0, n * sizeof *y, y, 0, NULL, NULL));
    check(clFinish(queue));
    double elapsed = now(CLOCK_MONOTONIC) - start;
    for (size_t i = 0; i < n; i++)
        if ((size_t)(y[i] + 0.5f) != i % 1000) {
            fprintf(stderr, "element %zu is wrong\n", i);
            exit(1);
        }
    return elapsed;
}

static void time_enqueues(void) {
    double call[rounds], thread[rounds], process[rounds];
    for (int round = 0; round < rounds; round++) {
        call[round] = now(CLOCK_MONOTONIC);
        thread[round] = now(CLOCK_THREAD_CPUTIME_ID);
        process[round] = now(CLOCK_PROCESS_CPUTIME_ID);
        for (int i = 0; i < burst; i++)
            launch(small);
        call[round] = (now(CLOCK_MONOTONIC) - call[round]) / burst;
        thread[round] = (now(CLOCK_THREAD_CPUTIME_ID) - thread[round]) / burst;
        check(clFinish(queue));
        process[round] = (now(CLOCK_PROCESS_CPUTIME_ID) - process[round]) / burst;
    }
    print_median("enqueue", call);
    print_median("enqueue, CPU time of the caller", thread);
    print_median("small launch, CPU time of all threads", process);
}

static void time_copies(const char *name, cl_bool blocking) {
    double times[rounds];
    for (int round = 0; round < rounds; round++)
        times[round] = round_trip(large, blocking);
    print_median(name, times);
}

int main(int argc, char **argv) {
    const char *mode = argc == 2 ? argv[1] : "";
    int copies = !strcmp(mode, "copies"), enqueue = !strcmp(mode, "enqueue");
    if (!copies && !enqueue && strcmp(mode, "start")) {
        fprintf(stderr, "usage: round-trip start|enqueue|copies\n");
        return 2;
    }
    set_up(copies ? large : small);
    round_trip(small, CL_TRUE);
    if (enqueue)
        time_enqueues();
    if (copies) {
        time_copies("write, run, read", CL_FALSE);
        time_copies("write, run, read, blocking", CL_TRUE);
    }
    return 0;
}
