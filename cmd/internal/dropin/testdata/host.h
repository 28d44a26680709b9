/* What the test programs share. They are plain OpenCL, and know nothing of hpart. */

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EQUAL(got, want) equal((long long)(got), (long long)(want), #got, __LINE__)
#define OK(call) EQUAL(call, CL_SUCCESS)
#define COUNT(array) (sizeof array / sizeof *array)

static inline void equal(long long got, long long want, const char *what, int line) {
    if (got != want) {
        fprintf(stderr, "line %d: %s is %lld, not %lld\n", line, what, got, want);
        exit(1);
    }
}

static cl_device_id device;
static cl_context context;

/* Takes the platform that PLATFORM names, or else the first. */
static inline void open_device(void) {
    cl_platform_id platforms[16];
    cl_uint count;
    cl_int status;
    OK(clGetPlatformIDs(COUNT(platforms), platforms, &count));
    for (cl_uint i = 0; i < count && !device; i++) {
        char name[256];
        OK(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
        if (!getenv("PLATFORM") || !strcmp(name, getenv("PLATFORM")))
            OK(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    }
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    OK(status);
}

static inline cl_command_queue new_queue(cl_command_queue_properties properties) {
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(context, device, properties, &status);
    OK(status);
    return queue;
}

static inline cl_mem new_buffer(cl_mem_flags flags, size_t size, void *host) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, flags, size, host, &status);
    OK(status);
    return buffer;
}

static inline cl_mem new_part(cl_mem buffer, size_t origin, size_t size) {
    cl_int status;
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size}, &status);
    OK(status);
    return part;
}

static inline cl_program new_program(const char *source) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    OK(status);
    return program;
}

static inline cl_program build(const char *source, const char *options) {
    cl_program program = new_program(source);
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return program;
}

static inline cl_kernel new_kernel(cl_program program, const char *name) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    OK(status);
    return kernel;
}

#define SET(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof value, &value))
