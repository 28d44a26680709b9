"""Call CLBlast's routines in single precision, on vectors and matrices of order 1024 and 1000."""

from ctypes import CDLL, RTLD_GLOBAL, byref, c_float, c_size_t, c_void_p

opencl, clblast = CDLL("libOpenCL.so.1", RTLD_GLOBAL), CDLL("libclblast.so.1")
for name in "clCreateContext", "clCreateCommandQueue", "clCreateBuffer":
    getattr(opencl, name).restype = c_void_p
platform, device = c_void_p(), c_void_p()
opencl.clGetPlatformIDs(1, byref(platform), None)
opencl.clGetDeviceIDs(platform, c_size_t(0xFFFFFFFF), 1, byref(device), None)
context = c_void_p(opencl.clCreateContext(None, 1, byref(device), None, None, None))
queue = c_void_p(opencl.clCreateCommandQueue(context, device, c_size_t(0), None))

COLUMNS, PLAIN, TRANSPOSED, UPPER, NON_UNIT, LEFT, CORRELATION = 102, 111, 112, 121, 131, 141, 151


def call(routine: str, *arguments: float | tuple[int, ...]) -> None:
    """A tuple stands for a buffer, followed by its offset and its strides."""
    flat = []
    for a in arguments:
        if isinstance(a, tuple):
            buffer = opencl.clCreateBuffer(context, c_size_t(1), c_size_t(64 << 20), None, None)
            flat += [c_void_p(buffer), *map(c_size_t, (0, *a))]
        else:
            flat.append(c_float(a) if isinstance(a, float) else c_size_t(a))
    status = getattr(clblast, "CLBlast" + routine)(*flat, byref(queue), None)
    if status:
        raise RuntimeError(f"{routine} fails with status {status}")


for n in 1024, 1000:
    long, vector, matrix, flat = n * n, (1,), (n,), ()
    call("Sswap", long, vector, vector)
    call("Sscal", long, 2.0, vector)
    call("Scopy", long, vector, vector)
    call("Saxpy", long, 2.0, vector, vector)
    call("Saxpy", long + 1, 2.0, (2,), (2,))
    call("Shad", long, 2.0, vector, vector, 2.0, vector)
    call("Sdot", long, flat, vector, vector)
    for routine in "Snrm2", "Sasum", "iSamax":
        call(routine, long, flat, vector)
    call("Ssymv", COLUMNS, UPPER, n, 2.0, matrix, vector, 2.0, vector)
    call("Sspmv", COLUMNS, UPPER, n, 2.0, flat, vector, 2.0, vector)
    call("Sger", COLUMNS, n, n, 2.0, vector, vector, matrix)
    call("Ssyr", COLUMNS, UPPER, n, 2.0, vector, matrix)
    call("Sspr", COLUMNS, UPPER, n, 2.0, vector, flat)
    call("Ssyr2", COLUMNS, UPPER, n, 2.0, vector, vector, matrix)
    call("Ssymm", COLUMNS, LEFT, UPPER, n, n, 2.0, matrix, matrix, 2.0, matrix)
    for form in PLAIN, TRANSPOSED:
        call("Sgemv", COLUMNS, form, n, n, 2.0, matrix, vector, 2.0, vector)
        call("Sgbmv", COLUMNS, form, n, n, 3, 3, 2.0, matrix, vector, 2.0, vector)
        call("Strmv", COLUMNS, UPPER, form, NON_UNIT, n, matrix, vector)
        call("Strsv", COLUMNS, UPPER, form, NON_UNIT, n, matrix, vector)
        call("Somatcopy", COLUMNS, form, n, n, 2.0, matrix, matrix)
        call("Ssyrk", COLUMNS, UPPER, form, n, n, 2.0, matrix, 2.0, matrix)
        call("Strmm", COLUMNS, LEFT, UPPER, form, NON_UNIT, n, n, 2.0, matrix, matrix)
        call("Strsm", COLUMNS, LEFT, UPPER, form, NON_UNIT, n, n, 2.0, matrix, matrix)
        for m in n // 4, 2 * n:
            call("Sgemm", COLUMNS, form, PLAIN, m, m, m, 2.0, (m,), (m,), 2.0, (m,))
        batch = (n, long)
        call("SgemmStridedBatched", COLUMNS, form, PLAIN, n, n, n, 2.0, batch, batch, 2.0, batch, 4)
    window = CORRELATION, 3, n // 4, n // 4, 3, 3, 1, 1, 1, 1, 1, 1
    call("Sim2col", *window, flat, flat)
    call("Scol2im", *window, flat, flat)
    call("Sconvgemm", *window, 16, 4, flat, flat, flat)
