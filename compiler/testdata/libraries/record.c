/* A library that stands in front of libOpenCL, and writes down launches in place of running them.
   In the current folder, each program gets HASH.cl, whose first line is a comment with its build
   options, and HASH.launches, with a line of JSON for each launch. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(name) *)dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))

/* The arguments that have been set, as JSON, newest first. */
static struct argument {
    cl_kernel kernel;
    cl_uint index;
    char *json;
    struct argument *next;
} *arguments;

/* The device calls itself a GPU, since the libraries keep some kernels from a CPU. */
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *needed)
{
    cl_int status = REAL(clGetDeviceInfo)(device, name, size, value, needed);
    if (status == CL_SUCCESS && name == CL_DEVICE_TYPE && value)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    return status;
}

/* Without the added option, a driver need not say which arguments are buffers. */
cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      void (*notify)(cl_program, void *), void *data)
{
    char all[1 << 14];
    snprintf(all, sizeof all, "-cl-kernel-arg-info %s", options ? options : "");
    return REAL(clBuildProgram)(program, count, devices, all, notify, data);
}

static void describe_memory(FILE *out, cl_mem memory)
{
    size_t size = 0, width = 0, height = 0, pixel = 0;
    clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof size, &size, NULL);
    clGetImageInfo(memory, CL_IMAGE_WIDTH, sizeof width, &width, NULL);
    clGetImageInfo(memory, CL_IMAGE_HEIGHT, sizeof height, &height, NULL);
    clGetImageInfo(memory, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, NULL);
    fprintf(out, "{\"Size\":%zu,\"Image\":[%zu,%zu,1,%zu]}", size, width, height, pixel);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    cl_kernel_arg_address_qualifier space = 0;
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
    struct argument *a = malloc(sizeof *a);
    *a = (struct argument){kernel, index, NULL, arguments};
    arguments = a;

    size_t length;
    FILE *out = open_memstream(&a->json, &length);
    if (!value) {
        fprintf(out, "{\"Size\":%zu}", size);
    } else if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
        describe_memory(out, *(const cl_mem *)value);
    } else {
        for (size_t i = 0; i < size; i++)
            fprintf(out, "%s%d", i ? "," : "{\"Data\":[", ((const unsigned char *)value)[i]);
        fputs("]}", out);
    }
    fclose(out);
    return REAL(clSetKernelArg)(kernel, index, size, value);
}

/* save_program writes a kernel's program, and opens the file of its launches. */
static FILE *save_program(cl_command_queue queue, cl_kernel kernel)
{
    static char text[1 << 20] = "// ";
    cl_program program;
    cl_device_id device;
    clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    text[3] = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, sizeof text / 2, text + 3, NULL);
    strcat(text, "\n");
    clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof text / 2, text + strlen(text), NULL);

    unsigned hash = 2166136261;
    for (const char *c = text; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 16777619;
    char name[32];
    sprintf(name, "%08x.cl", hash);
    FILE *out = fopen(name, "w");
    fputs(text, out);
    fclose(out);
    sprintf(name, "%08x.launches", hash);
    return fopen(name, "a");
}

static void print_sizes(FILE *out, const char *key, cl_uint dims, const size_t *sizes, size_t otherwise)
{
    fprintf(out, ",\"%s\":", key);
    for (cl_uint d = 0; d < 3; d++)
        fprintf(out, "%c%zu", d ? ',' : '[', sizes && d < dims ? sizes[d] : otherwise);
    fputc(']', out);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dims, const size_t *offset,
                              const size_t *global, const size_t *local, cl_uint waits, const cl_event *after, cl_event *event)
{
    char name[256];
    cl_uint count;
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    FILE *out = save_program(queue, kernel);
    fprintf(out, "{\"Kernel\":\"%s\",\"Dims\":%u", name, dims);
    print_sizes(out, "Global", dims, global, 1);
    print_sizes(out, "Local", dims, local, 1);
    print_sizes(out, "Offset", dims, offset, 0);
    fputs(",\"Args\":[", out);
    for (cl_uint i = 0; i < count; i++) {
        const struct argument *a = arguments;
        while (a && (a->kernel != kernel || a->index != i))
            a = a->next;
        fprintf(out, "%s%s", i ? "," : "", a ? a->json : "{}");
    }
    fputs("]}\n", out);
    fclose(out);
    return clEnqueueMarkerWithWaitList(queue, waits, after, event);
}
