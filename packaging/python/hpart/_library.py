"""The declarations of hpart.h, and the loading of libhpart."""

import contextlib
import ctypes
import functools
import math
import mmap
import os
import queue
import shutil
import threading
import weakref
from collections.abc import Callable
from ctypes import POINTER, Structure, c_char_p, c_double, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

from . import _interrupt

SONAME = "libhpart.so.1"
REPORT, DISCRETE, REPRODUCIBLE, ASYNC, PEERS, WAIT_FOR_BUILDS = 1, 2, 8, 16, 32, 64
READ, WRITE, OVERWRITE = 1, 2, 3
TIMED = 1
VALUE, BUFFER, LOCAL, IMAGE, SAMPLER = range(1, 6)


class Error(Exception):
    """A call failed. Unless it is a DataLostError, no array was changed."""


class NoDeviceError(Error):
    """The machine has no OpenCL device. The message says what to install."""


class DataLostError(Error):
    """A launch failed midway: the arrays that it writes are incomplete."""


class Options(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("devices", c_char_p),
        ("split", c_char_p),
        ("scheduler", c_char_p),
        ("model", c_char_p),
        ("cache_dir", c_char_p),
        ("pool_bytes", c_uint64),
        ("threads", c_uint32),
        ("flags", c_uint32),
        ("adapt", c_char_p),
        ("learned", c_char_p),
        ("nodes", c_char_p),
        ("managed_bytes", c_uint64),
        ("cores", c_uint64),
        ("cpu", c_char_p),
    ]


class Variant(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("devices", c_char_p),
        ("options", c_char_p),
        ("program", c_void_p),
        ("binary", c_char_p),
        ("binary_bytes", c_size_t),
    ]


class Use(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("data", c_void_p),
        ("bytes", c_size_t),
        ("width", c_size_t),
        ("pitch", c_size_t),
        ("access", c_uint32),
    ]


class Rect(Structure):
    _fields_ = [("data", c_void_p), ("extent", c_size_t * 3), ("pitches", c_size_t * 2)]


class Times(Structure):
    _fields_ = [("size", c_size_t), ("seconds", c_double * 3)]


class Traffic(Structure):
    _fields_ = [("size", c_size_t), ("counts", c_uint64 * 6)]


class Energy(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("seconds", c_double),
        ("joules", c_double),
        ("counted", c_char_p),
        ("not_counted", c_char_p),
    ]


class Range(Structure):
    _fields_ = [("global_size", c_size_t * 3), ("local_size", c_size_t * 3), ("offset", c_size_t * 3)]

    @functools.cached_property
    def items(self) -> int:
        return math.prod(int(side) or 1 for side in self.global_size)


class Arg(Structure):
    _fields_ = [("kind", c_uint32), ("data", c_void_p), ("count", c_size_t), ("element_size", c_size_t)]


class Image(Structure):
    _fields_ = [
        ("pixels", c_void_p),
        ("bytes", c_size_t),
        ("channel_order", c_uint32),
        ("channel_type", c_uint32),
        ("extent", c_size_t * 3),
    ]


class DeviceReport(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("name", c_char_p),
        ("left_out", c_char_p),
        ("share", c_double),
        ("seconds", c_double),
        ("work_groups", c_uint64),
        ("pieces", c_uint64),
        ("bytes_in", c_uint64),
        ("bytes_out", c_uint64),
        ("cores", c_uint32),
        ("backend", c_char_p),
        ("not_native", c_char_p),
    ]


class BufferReport(Structure):
    _fields_ = [("size", c_size_t), ("name", c_char_p), ("strategy", c_char_p)]


class Report(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("kernel", c_char_p),
        ("reason", c_char_p),
        ("scheduler", c_char_p),
        ("warnings", c_char_p),
        ("seconds", c_double),
        ("device_count", c_size_t),
        ("devices", POINTER(POINTER(DeviceReport))),
        ("trial", c_uint32),
        ("buffer_count", c_size_t),
        ("buffers", POINTER(POINTER(BufferReport))),
    ]


Task = ctypes.CFUNCTYPE(c_void_p, c_void_p)
Callback = ctypes.CFUNCTYPE(None, c_void_p, c_int)

# The type of each function's result, then those of its parameters.
_FUNCTIONS: dict[str, list[type]] = {
    "hpart_error": [c_char_p],
    "hpart_open": [c_int, POINTER(Options), POINTER(c_void_p)],
    "hpart_adopt": [c_int, c_void_p, POINTER(Options), POINTER(c_void_p)],
    "hpart_with": [c_int, c_void_p, POINTER(Options), POINTER(c_void_p)],
    "hpart_device_count": [c_size_t, c_void_p],
    "hpart_close": [c_int, c_void_p],
    "hpart_alloc": [c_void_p, c_void_p, c_size_t, c_size_t],
    "hpart_free": [c_int, c_void_p, c_void_p],
    "hpart_alloc_managed": [c_void_p, c_void_p, c_size_t, c_size_t],
    "hpart_adopt_buffer": [c_void_p, c_void_p, c_void_p, POINTER(c_size_t)],
    "hpart_acquire_all": [c_int, c_void_p, POINTER(Use), c_size_t],
    "hpart_manage": [c_int, c_void_p, c_void_p, c_size_t],
    "hpart_copy_rect": [c_int, c_void_p, POINTER(Rect), POINTER(Rect)],
    "hpart_fill_rect": [c_int, c_void_p, POINTER(Rect), c_char_p, c_size_t],
    "hpart_set_jobs": [c_int, c_size_t, POINTER(c_void_p), POINTER(c_void_p), c_uint32],
    "hpart_job_wait": [c_int, c_void_p],
    "hpart_job_get_state": [c_int, c_void_p, POINTER(c_int)],
    "hpart_job_notify": [c_int, c_void_p, Callback, c_void_p],
    "hpart_job_times": [c_int, c_void_p, POINTER(Times)],
    "hpart_job_free": [c_int, c_void_p],
    "hpart_get_traffic": [c_int, c_void_p, c_size_t, POINTER(Traffic)],
    "hpart_queue_task": [c_int, c_void_p, Task, c_void_p, POINTER(Use), c_size_t],
    "hpart_wait": [c_int, c_void_p],
    "hpart_set_events": [c_int, c_size_t, POINTER(c_void_p), POINTER(c_void_p)],
    "hpart_forget": [c_int, c_void_p],
    "hpart_save_learned": [c_int, c_void_p, c_char_p],
    "hpart_meter_start": [c_int, c_void_p, POINTER(c_void_p)],
    "hpart_meter_read": [POINTER(Energy), c_void_p],
    "hpart_meter_free": [c_int, c_void_p],
    "hpart_load_variants": [c_int, c_void_p, c_void_p, POINTER(Variant), c_size_t],
    "hpart_binary": [c_void_p, c_void_p, c_void_p, c_size_t, POINTER(c_size_t)],
    "hpart_compile": [c_int, c_char_p, c_char_p, c_char_p, POINTER(c_void_p)],
    "hpart_describe": [c_char_p, c_void_p],
    "hpart_release": [c_int, c_void_p],
    "hpart_run": [c_int, c_void_p, c_void_p, c_char_p, POINTER(Range), POINTER(Arg), c_size_t],
    "hpart_last_report": [POINTER(Report)],
}


def _find() -> str:
    """Prefer the wheel's own library, then that of the hpart on PATH, then the system's."""
    folders = [Path(__file__).parent]
    if command := shutil.which("hpart"):
        folders.append(Path(command).resolve().parent.parent / "lib")
    return next((str(folder / SONAME) for folder in folders if (folder / SONAME).exists()), SONAME)


def _check_address_space() -> None:
    """Go's runtime would abort the process, as the library loads, with less than this."""
    try:
        mmap.mmap(-1, 900 << 20, mmap.MAP_PRIVATE, prot=0).close()
    except OSError:
        raise Error(
            "ulimit -v leaves too little address space: libhpart needs 2 GiB, and 3 GiB with a CPU's driver"
        ) from None


@functools.cache
def library() -> ctypes.CDLL:
    """Load libhpart. That waits for the first use, so that a process may fork after the import."""
    _check_address_space()
    try:
        loaded = ctypes.CDLL(_find())
    except OSError as error:
        raise Error(f"{error}; install hpart, or the wheel from 'make wheel', which carries it") from None
    for name, (result, *parameters) in _FUNCTIONS.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, parameters
    return loaded


def failure(status: int = 1) -> Error:
    """Return the exception for this thread's latest failure."""
    kind = {1: Error, 2: NoDeviceError}.get(status, DataLostError)
    return kind(decode(library().hpart_error()))


def check(status: int) -> None:
    if status:
        raise failure(status)


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def encode(what: str, text: str | bytes | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"there is a null character in {what}")
    return encoded


# A task cannot call the library, and an interrupted program should not wait for it. What they let go
# of is freed later, by free_put_off.
this_thread = threading.local()
_put_off: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()


def in_task() -> bool:
    return getattr(this_thread, "in_task", False)


def _free(free: Callable[[], object]) -> None:
    if in_task() or _interrupt.interrupted():
        _put_off.put(free)
    else:
        _interrupt.directly(free)


def free_put_off() -> None:
    with contextlib.suppress(queue.Empty):
        while not in_task():
            _interrupt.directly(_put_off.get_nowait())


def free_with(owner: object, free: Callable[[], object]) -> None:
    """Call free once nothing refers to owner; but not at exit, when other threads may still use it."""
    weakref.finalize(owner, _free, free).atexit = False
