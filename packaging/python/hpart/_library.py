"""The declarations of hpart.h, and the loading of libhpart."""

import ctypes
import functools
import os
import shutil
import weakref
from collections.abc import Callable
from ctypes import POINTER, Structure, c_char_p, c_double, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

SONAME = "libhpart.so.1"
REPORT, REPRODUCIBLE = 1, 8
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
    ]


class Range(Structure):
    _fields_ = [("global_size", c_size_t * 3), ("local_size", c_size_t * 3), ("offset", c_size_t * 3)]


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
    ]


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
    ]


# The type of each function's result, then those of its parameters.
_FUNCTIONS: dict[str, list[type]] = {
    "hpart_error": [c_char_p],
    "hpart_open": [c_int, POINTER(Options), POINTER(c_void_p)],
    "hpart_close": [c_int, c_void_p],
    "hpart_alloc": [c_void_p, c_void_p, c_size_t, c_size_t],
    "hpart_free": [c_int, c_void_p, c_void_p],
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


@functools.cache
def library() -> ctypes.CDLL:
    """Load libhpart. That waits for the first use, so that a process may fork after the import."""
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


def free_with(owner: object, free: Callable[[], object]) -> None:
    """Call free once nothing refers to owner; but not at exit, when other threads may still use it."""
    weakref.finalize(owner, free).atexit = False
