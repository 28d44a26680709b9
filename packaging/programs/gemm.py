"""Prints the least time of CLBlast's SGEMM on matrices that stay on the first device.

CLBlast picks its tiles by the device's vendor and name, so it is timed with given ones too.
"""

import ctypes
import sys
import time
from ctypes import byref, c_char_p, c_float, c_size_t, c_uint64, c_void_p

SIDE = int(sys.argv[1])
ALL_TYPES, COPY_HOST_PTR, ROW_MAJOR, NO_TRANSPOSE = 0xFFFFFFFF, 1 << 5, 101, 111
SINGLE_PRECISION = 32
TILES = {
    **{"GEMMK": 0, "KREG": 1, "KWG": 16, "KWI": 2, "SA": 1, "SB": 1, "STRM": 1, "STRN": 1},
    **{"MWG": 128, "MDIMA": 16, "MDIMC": 16, "VWM": 4, "NWG": 64, "NDIMB": 8, "NDIMC": 8, "VWN": 4},
}

cl = ctypes.CDLL("libOpenCL.so.1")
blas = ctypes.CDLL("libclblast.so.1")
for maker in (cl.clCreateContext, cl.clCreateCommandQueue, cl.clCreateBuffer):
    maker.restype = c_void_p


def check(status: int) -> None:
    if status != 0:
        sys.exit(f"error {status}")


platform, device = c_void_p(), c_void_p()
check(cl.clGetPlatformIDs(1, byref(platform), None))
check(cl.clGetDeviceIDs(platform, c_uint64(ALL_TYPES), 1, byref(device), None))
context = c_void_p(cl.clCreateContext(None, 1, byref(device), None, None, None))
queue = c_void_p(cl.clCreateCommandQueue(context, device, c_uint64(0), None))

ones = (c_float * SIDE**2).from_buffer_copy(bytes(c_float(1)) * SIDE**2)
size, n, zero = c_size_t(ctypes.sizeof(ones)), c_size_t(SIDE), c_size_t(0)
a, b, c = (c_void_p(cl.clCreateBuffer(context, c_uint64(COPY_HOST_PTR), size, ones, None)) for _ in range(3))


def least_time() -> float:
    times = []
    for _ in range(10):
        start = time.perf_counter()
        shape = (ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, n, n, n)
        operands = (c_float(1), a, zero, n, b, zero, n, c_float(0), c, zero, n)
        check(blas.CLBlastSgemm(*shape, *operands, byref(queue), None))
        check(cl.clFinish(queue))
        times.append(time.perf_counter() - start)
    product = (c_float * SIDE**2)()
    check(cl.clEnqueueReadBuffer(queue, c, 1, zero, size, product, 0, None, None))
    if bytes(product) != bytes(c_float(SIDE)) * SIDE**2:
        sys.exit("the product is wrong")
    return min(times)


print(f"CLBlast, SGEMM of {SIDE}", least_time())
names = (c_char_p * len(TILES))(*(name.encode() for name in TILES))
values = (c_size_t * len(TILES))(*TILES.values())
check(blas.CLBlastOverrideParameters(device, b"Xgemm", SINGLE_PRECISION, c_size_t(len(TILES)), names, values))
check(cl.clEnqueueWriteBuffer(queue, c, 1, zero, size, ones, 0, None, None))
print(f"CLBlast, SGEMM of {SIDE} in given tiles", least_time())
