/* random FIRST_SEED SEEDS STEPS makes random calls, and prints each status and a hash of all that it
 * reads. Every command waits for the last that used its memory, so any right OpenCL prints the same. */

#include "host.h"

#include <stdint.h>

#define KERNELS                                                                                                       \
    "kernel void stir(global uint *to, global const uint *from, uint k) {\n"                                           \
    "  size_t i = get_global_id(0); to[i] = to[i] * 3 + (from[i] ^ k); }\n"                                           \
    "kernel void blur(global uint *to, global const uint *from, uint k) {\n"                                          \
    "  size_t i = get_global_id(0); to[i] = from[i] + (i > 0 ? from[i - 1] : k); }\n"                                 \
    "kernel void gather(global uint *to, global const uint *from, uint k) {\n"                                        \
    "  size_t i = get_global_id(0); if (from[i] & 1) to[i] = from[(from[i] + k) % get_global_size(0)]; }\n"           \
    "kernel void count(global uint *to, global const uint *from, uint k) {\n"                                         \
    "  atomic_add(&to[from[get_global_id(0)] % 16], k); }\n"                                                          \
    "kernel void mirror(global uint *to, global const uint *from, uint k, local uint *group) {\n"                     \
    "  size_t i = get_local_id(0); group[i] = from[get_global_id(0)]; barrier(CLK_LOCAL_MEM_FENCE);\n"                \
    "  to[get_global_id(0)] = group[get_local_size(0) - 1 - i] + k * get_group_id(0); }\n"                            \
    "kernel void shift(write_only image2d_t to, read_only image2d_t from, sampler_t s) {\n"                           \
    "  int2 at = (int2)(get_global_id(0), get_global_id(1)); write_imageui(to, at, read_imageui(from, s, at + 1)); }\n"

static const char *const names[] = {"stir", "blur", "gather", "count", "mirror", "shift"};
enum { STIR, MIRROR = 4, SHIFT };
enum { buffers = 4, images = 2, side = 16, group = 16, unit = 128, max_size = 64 * unit, max_steps = 4096 };

static uint64_t state;

static size_t below(size_t n) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % n;
}

static struct memory {
    cl_mem whole;
    size_t size;
    cl_event last;
} memories[buffers + images];

static cl_command_queue queues[3];
static cl_kernel kernels[2][COUNT(names)];
static cl_sampler sampler;
static cl_event gate;

/* Host memory lasts until the end of a sequence, when all of it is hashed, or none if it is lent to a buffer. */
static struct block {
    unsigned char *bytes;
    size_t hashed;
} blocks[2 * max_steps];
static size_t block_count;

static unsigned char *host_block(size_t size, int hashed) {
    unsigned char *bytes = aligned_alloc(unit, (size + unit - 1) / unit * unit);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)below(256);
    blocks[block_count++] = (struct block){bytes, hashed ? size : 0};
    return bytes;
}

static void open_gate(void) {
    if (gate) {
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clReleaseEvent(gate));
    }
    gate = NULL;
}

/* The command that is being made. */
static struct memory *a, *b;
static cl_command_queue queue;
static cl_event waits[3], done;
static cl_uint wait_count;
static cl_bool blocking;
#define WAITS wait_count, wait_count ? waits : NULL, &done

static void begin(int first, int count) {
    size_t i = below((size_t)count);
    a = &memories[first + i];
    b = &memories[first + (i + 1 + below((size_t)count - 1)) % (size_t)count];
    queue = queues[below(COUNT(queues))];
    blocking = below(4) == 0;
    wait_count = 0;
    done = NULL;
    if (a->last)
        waits[wait_count++] = a->last;
    if (b->last)
        waits[wait_count++] = b->last;
    if (blocking)
        open_gate();
    else if (!gate && below(12) == 0)
        waits[wait_count++] = gate = clCreateUserEvent(context, NULL);
}

static void end(const char *what, cl_int status) {
    printf("%s %d\n", what, status);
    if (status != CL_SUCCESS)
        return;
    if (a->last)
        OK(clReleaseEvent(a->last));
    if (b->last)
        OK(clReleaseEvent(b->last));
    a->last = b->last = done;
    OK(clRetainEvent(done));
    OK(clFlush(queue));
}

static void renew(struct memory *m) {
    static const cl_mem_flags flags[] = {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR};
    if (m->whole)
        OK(clReleaseMemObject(m->whole));
    m->size = unit * (2 + below(max_size / unit - 1));
    m->whole = new_buffer(flags[below(COUNT(flags))], m->size, host_block(m->size, 0));
}

/* Now and then a span runs past the end. */
static void pick_span(size_t total, size_t *offset, size_t *size) {
    *offset = below(total);
    *size = below(20) ? 1 + below(total - *offset) : total + 1;
}

static void transfer(void) {
    size_t offset, size;
    pick_span(a->size, &offset, &size);
    if (below(2))
        end("write", clEnqueueWriteBuffer(queue, a->whole, blocking, offset, size, host_block(size, 0), WAITS));
    else
        end("read", clEnqueueReadBuffer(queue, a->whole, blocking, offset, size, host_block(size, 1), WAITS));
}

static void copy(void) {
    size_t offset, size;
    pick_span(a->size, &offset, &size);
    struct memory *target = below(4) ? b : a;
    end("copy", clEnqueueCopyBuffer(queue, a->whole, target->whole, offset, below(target->size / 2), size, WAITS));
}

static void fill(void) {
    size_t width = (size_t)1 << below(8), offset, size;
    pick_span(a->size / width, &offset, &size);
    end("fill", clEnqueueFillBuffer(queue, a->whole, host_block(width, 0), width, offset * width, size * width, WAITS));
}

/* Each box lies within the first two units, which every buffer has. */
static void pick_box(const size_t *extent, size_t *origin, size_t *row, size_t *slice) {
    for (int dim = 0; dim < 3; dim++)
        origin[dim] = below(2);
    *row = extent[0] + 1 + below(4);
    *slice = *row * (extent[1] + 1 + below(2));
}

static void rectangle(void) {
    size_t extent[3], from[3], to[3], from_row, from_slice, to_row, to_slice;
    extent[0] = 1 + below(8);
    extent[1] = 1 + below(4);
    extent[2] = 1 + below(2);
    pick_box(extent, from, &from_row, &from_slice);
    pick_box(extent, to, &to_row, &to_slice);
#define BOXES from, to, extent, from_row, from_slice, to_row, to_slice
    size_t way = below(3);
    if (way == 0)
        end("write rect", clEnqueueWriteBufferRect(queue, a->whole, blocking, BOXES, host_block(2 * unit, 0), WAITS));
    else if (way == 1)
        end("read rect", clEnqueueReadBufferRect(queue, a->whole, blocking, BOXES, host_block(2 * unit, 1), WAITS));
    else
        end("copy rect", clEnqueueCopyBufferRect(queue, a->whole, b->whole, BOXES, WAITS));
}

static void map(void) {
    static const cl_map_flags ways[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION};
    cl_map_flags way = ways[below(COUNT(ways))];
    size_t offset = below(a->size), size = 1 + below(a->size - offset);
    cl_int status;
    unsigned char *mapped = clEnqueueMapBuffer(queue, a->whole, blocking, way, offset, size, WAITS, &status);
    OK(status);
    open_gate();
    OK(clWaitForEvents(1, &done));
    OK(clReleaseEvent(done));
    unsigned char *block = host_block(size, 1);
    if (way & CL_MAP_READ)
        memcpy(block, mapped, size);
    if (way == CL_MAP_WRITE_INVALIDATE_REGION)
        memcpy(mapped, block, size);
    else if (way & CL_MAP_WRITE)
        mapped[below(size)] ^= 0x55;
    end("map", clEnqueueUnmapMemObject(queue, a->whole, mapped, 0, NULL, &done));
}

static cl_kernel pick_kernel(size_t which) { return kernels[below(5) == 0][which]; }

static void launch(void) {
    size_t which = below(SHIFT), size = a->size < b->size ? a->size : b->size, skipped = unit * below(size / unit);
    cl_kernel kernel = pick_kernel(which);
    cl_mem to = a->whole, from = which == STIR && below(4) == 0 ? a->whole : b->whole, part = NULL;
    if (from != to && below(3) == 0) {
        size -= skipped;
        to = part = new_part(a->whole, skipped, size);
    }
    cl_uint k = (cl_uint)below(1000);
    size_t local = group, offset = group * below(2), global = size / sizeof(cl_uint) - offset;
    SET(kernel, 0, to);
    SET(kernel, 1, from);
    SET(kernel, 2, k);
    if (which == MIRROR)
        OK(clSetKernelArg(kernel, 3, group * sizeof(cl_uint), NULL));
    end(names[which], clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, &local, WAITS));
    if (part)
        OK(clReleaseMemObject(part));
}

static void image(void) {
    size_t origin[3] = {0}, other[3] = {0}, extent[3] = {1, 1, 1}, all[2] = {side, side};
    for (int dim = 0; dim < 2; dim++) {
        origin[dim] = below(side);
        extent[dim] = 1 + below(side - origin[dim]);
    }
    size_t pitch = 4 * (extent[0] + below(3));
    cl_uint colour[4];
    for (int i = 0; i < 4; i++)
        colour[i] = (cl_uint)below(256);
    cl_kernel kernel = pick_kernel(SHIFT);
    switch (below(5)) {
    case 0:
        end("write image", clEnqueueWriteImage(queue, a->whole, blocking, origin, extent, pitch, 0, host_block(pitch * side, 0), WAITS));
        break;
    case 1:
        end("read image", clEnqueueReadImage(queue, a->whole, blocking, origin, extent, pitch, 0, host_block(pitch * side, 1), WAITS));
        break;
    case 2:
        end("fill image", clEnqueueFillImage(queue, a->whole, colour, origin, extent, WAITS));
        break;
    case 3:
        end("copy image", clEnqueueCopyImage(queue, a->whole, b->whole, origin, other, extent, WAITS));
        break;
    default:
        SET(kernel, 0, a->whole);
        SET(kernel, 1, b->whole);
        SET(kernel, 2, sampler);
        end("shift", clEnqueueNDRangeKernel(queue, kernel, 2, NULL, all, (size_t[]){4, 4}, WAITS));
    }
}

static void order(void) {
    if (below(2))
        end("marker", clEnqueueMarkerWithWaitList(queue, WAITS));
    else
        end("barrier", clEnqueueBarrierWithWaitList(queue, WAITS));
}

static void replace(void) { renew(a); }

static void read_all(void) {
    open_gate();
    for (size_t i = 0; i < COUNT(queues); i++)
        OK(clFinish(queues[i]));
    for (struct memory *m = memories; m < memories + COUNT(memories); m++) {
        if (m < memories + buffers)
            OK(clEnqueueReadBuffer(queues[0], m->whole, CL_TRUE, 0, m->size, host_block(m->size, 1), 0, NULL, NULL));
        else
            OK(clEnqueueReadImage(queues[0], m->whole, CL_TRUE, (size_t[3]){0}, (size_t[]){side, side, 1}, 0, 0,
                                  host_block(4 * side * side, 1), 0, NULL, NULL));
        OK(clReleaseMemObject(m->whole));
        if (m->last)
            OK(clReleaseEvent(m->last));
        *m = (struct memory){0};
    }
}

static void sequence(int seed, int steps) {
    static void (*const commands[])(void) = {transfer, transfer, copy, fill, rectangle, map, launch, launch, launch, image, order, replace};
    printf("seed %d\n", seed);
    state = (uint64_t)seed;
    for (int i = 0; i < buffers; i++)
        renew(&memories[i]);
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = side, .image_height = side};
    for (int i = buffers; i < buffers + images; i++)
        memories[i].whole = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &desc,
                                          host_block(4 * side * side, 0), NULL);
    for (int step = 0; step < steps; step++) {
        void (*command)(void) = commands[below(COUNT(commands))];
        begin(command == image ? buffers : 0, command == image ? images : buffers);
        command();
    }
    read_all();
    for (size_t i = 0; i < block_count; i++) {
        uint32_t hash = 0;
        for (size_t at = 0; at < blocks[i].hashed; at++)
            hash = hash * 31 + blocks[i].bytes[at];
        if (blocks[i].hashed)
            printf("block %zu %08x\n", i, hash);
        free(blocks[i].bytes);
    }
    block_count = 0;
}

int main(int argc, char **argv) {
    EQUAL(argc == 4 && atoi(argv[3]) <= max_steps, 1);
    open_device();
    queues[0] = new_queue(0);
    queues[1] = new_queue(CL_QUEUE_PROFILING_ENABLE);
    queues[2] = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    /* The second set is built from what MORE_SOURCE holds too, which may be more than hpart takes. */
    char *prefixed;
    EQUAL(asprintf(&prefixed, "%s\n%s", getenv("MORE_SOURCE") ? getenv("MORE_SOURCE") : "", KERNELS) > 0, 1);
    cl_program programs[] = {build(KERNELS, ""), build(prefixed, "")};
    for (size_t set = 0; set < COUNT(programs); set++)
        for (size_t i = 0; i < COUNT(names); i++)
            kernels[set][i] = new_kernel(programs[set], names[i]);
    for (int seed = atoi(argv[1]); seed < atoi(argv[1]) + atoi(argv[2]); seed++)
        sequence(seed, atoi(argv[3]));
    return 0;
}
