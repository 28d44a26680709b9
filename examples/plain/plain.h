/* Plain OpenCL on one device, as the examples' yardstick, and what else they share.
 * Their kernels all take two arrays of floats and write a third. Any error ends
 * the program. */
#ifndef PLAIN_H
#define PLAIN_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <hpart.h>

enum { MAX_DEVICES = 8 };

typedef struct {
    float *a, *b, *out;
} arrays;

typedef struct {
    int is_cpu;
    char name[128];
    cl_context context;
    cl_command_queue queue;
    cl_program program;
} plain_device;

/* A kernel with its buffers, which are made once and used for every run. */
typedef struct {
    const plain_device *device;
    cl_kernel kernel;
    cl_mem buffers[3];
    arrays host;
    size_t n;
    int in_place;
} plain_call;

/* Builds the source on every device of every platform, and returns their number. */
int plain_open(const char *source, plain_device devices[MAX_DEVICES]);

/* Returns arrays that are pinned for the device: mapped CL_MEM_ALLOC_HOST_PTR buffers. */
arrays plain_pinned(const plain_device *device, size_t n);

/* With in_place the buffers wrap the host's arrays; otherwise each run writes,
 * runs and reads. */
plain_call plain_prepare(const plain_device *device, const char *kernel, arrays host, size_t n,
                         int in_place);
void plain_run(const plain_call *call);
void plain_release(const plain_call *call);

/* Page-aligned memory from the C library, and pinned memory from hpart. */
arrays ordinary_arrays(size_t n);
arrays pinned_arrays(hpart_context *ctx, size_t n);

/* Fills the inputs with the same numbers between 0 and 1 on every call. */
void fill_inputs(arrays x, size_t n);

/* Fills an output with NaNs, which match nothing. */
void spoil(float *out, size_t n);

/* Counts the values that differ by more than rounding. */
size_t count_different(const float *got, const float *want, size_t n);

double now_ms(void);
double median(double *times, int count);

/* Ends the program with hpart's message unless the status is HPART_OK. */
void must(hpart_status status);

/* Opens a context that reports its launches, and prints its devices. */
hpart_context *open_hpart(void);

/* Spells the split of the thread's last launch, such as "cpu 40% gpu 60%". */
void describe_split(const hpart_context *ctx, char *text, size_t size);

#endif
