// usage: slices ORIGINAL.cl REWRITTEN.cl OPTIONS
//
// Runs the kernel "test" of the original over a whole range, and that of the
// rewritten source in slices that each see only a window of every buffer. All
// parameters are buffers, with 32 longs for each work-item. Fails if they differ.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OWN = 32, LONGS = 4 * 6 * 4 * OWN, MAX_BUFFERS = 16, NO_DEVICE = 77 };
static const size_t global[3] = {4, 6, 4}, local[3] = {2, 3, 2}, offset[3] = {5, 0, 7};
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_uint buffers;

#define CHECK(status) do { cl_int e = (status); if (e) { printf("line %d: error %d\n", __LINE__, e); exit(1); } } while (0)

static cl_kernel build(const char *path, const char *options) {
    static char text[1 << 16];
    FILE *file = fopen(path, "rb");
    CHECK(!file);
    size_t length = fread(text, 1, sizeof text, file);
    fclose(file);
    const char *source = text;
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, &length, &status);
    CHECK(status);
    if (clBuildProgram(program, 1, &device, options, NULL, NULL)) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL);
        printf("%s:\n%s\n", path, text);
        exit(1);
    }
    cl_kernel kernel = clCreateKernel(program, "test", &status);
    CHECK(status);
    return kernel;
}

// run gives the kernel the longs of each buffer from first on.
static void run(cl_kernel kernel, cl_long data[][LONGS], size_t first, const size_t *size) {
    cl_mem mems[MAX_BUFFERS];
    size_t bytes = (LONGS - first) * sizeof(cl_long);
    for (cl_uint i = 0; i < buffers; i++) {
        mems[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, data[i] + first, NULL);
        CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &mems[i]));
    }
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 3, offset, size, local, 0, NULL, NULL));
    for (cl_uint i = 0; i < buffers; i++) {
        CHECK(clEnqueueReadBuffer(queue, mems[i], CL_TRUE, 0, bytes, data[i] + first, 0, NULL, NULL));
        clReleaseMemObject(mems[i]);
    }
}

int main(int argc, char **argv) {
    cl_platform_id platform;
    if (argc != 4) return 2;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return NO_DEVICE;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel original = build(argv[1], argv[3]), rewritten = build(argv[2], argv[3]);
    CHECK(clGetKernelInfo(original, CL_KERNEL_NUM_ARGS, sizeof buffers, &buffers, NULL));

    static cl_long want[MAX_BUFFERS][LONGS], got[MAX_BUFFERS][LONGS];
    for (cl_uint i = 0; i < buffers; i++)
        for (int k = 0; k < LONGS; k++) want[i][k] = got[i][k] = 100000 * i + k;
    run(original, want, 0, global);

    for (int corner = 0; corner < 8; corner++) { // one work-group each
        cl_ulong slice[4][3];
        for (int d = 0; d < 3; d++) {
            slice[2][d] = corner >> d & 1;
            slice[3][d] = 1;
            slice[0][d] = slice[2][d] * local[d];
            slice[1][d] = global[d] - local[d];
        }
        size_t first = OWN * ((slice[0][2] * global[1] + slice[0][1]) * global[0] + slice[0][0]);
        cl_long shift = -(cl_long)(first * sizeof(cl_long));
        CHECK(clSetKernelArg(rewritten, buffers, sizeof slice, slice));
        for (cl_uint i = 0; i < buffers; i++) CHECK(clSetKernelArg(rewritten, buffers + 1 + i, sizeof shift, &shift));
        run(rewritten, got, first, local);
    }
    for (cl_uint i = 0; i < buffers; i++)
        for (int k = 0; k < LONGS; k++)
            if (got[i][k] != want[i][k]) {
                printf("buffer %u, item %d, long %d: got %lld, want %lld\n", i, k / OWN, k % OWN, (long long)got[i][k], (long long)want[i][k]);
                return 1;
            }
    return 0;
}
