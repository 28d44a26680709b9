"""Launching kernels."""

import ctypes
import functools
import math
import operator
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _library
from ._library import Error, check, decode, encode, failure, free_with, library
from ._program import Program

Sizes = SupportsIndex | Sequence[SupportsIndex]


@dataclass(frozen=True)
class DeviceReport:
    """One device's part in a launch."""

    name: str
    share: float  # its percentage of the work-items
    seconds: float
    bytes_in: int
    bytes_out: int
    left_out: str | None  # why it could not run the kernel


@dataclass(frozen=True)
class Report:
    """How a launch ran."""

    reason: str  # what chose the split, or why there was none
    seconds: float
    devices: tuple[DeviceReport, ...]
    warnings: tuple[str, ...]  # the failures that it recovered from


class Context:
    """Runs kernels on a set of devices. Open one, and use it for all launches, from any thread.

    An option that is left out is taken from its HPART_* environment variable.
    """

    def __init__(
        self,
        *,
        devices: str = "",
        split: Sequence[float] = (),
        scheduler: str = "",
        model: str | os.PathLike[str] = "",
        threads: int = 0,
        reproducible: bool = False,
    ) -> None:
        if not 0 <= threads < 1 << 32:
            raise ValueError(f"there cannot be {threads} threads")
        if isinstance(split, str):
            raise TypeError(f"split must be numbers, such as (30, 70), not the string {split!r}")
        options = _library.Options(
            size=ctypes.sizeof(_library.Options),
            devices=encode("devices", devices),
            split=",".join(str(float(share)) for share in split).encode(),
            scheduler=encode("scheduler", scheduler),
            model=encode("model", model),
            threads=threads,
            flags=_library.REPORT | (_library.REPRODUCIBLE if reproducible else 0),
        )
        handle = ctypes.c_void_p()
        check(library().hpart_open(options, handle))
        # Running launches and pinned arrays refer to the handle too, so none outlives the context.
        free_with(handle, functools.partial(library().hpart_close, handle.value))
        self._handle: ctypes.c_void_p | None = handle

    def __enter__(self) -> "Context":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the context, once its launches have ended and its pinned arrays are gone."""
        self._handle = None

    def _open_handle(self) -> ctypes.c_void_p:
        if (handle := self._handle) is None:
            raise Error("the context is closed")
        return handle

    def run(
        self,
        program: Program,
        kernel: str,
        global_size: Sizes,
        *arguments: object,
        local_size: Sizes = (),
        offset: Sizes = (),
    ) -> Report:
        """Launch a kernel and wait for it. Arrays are updated in place, and other threads run meanwhile."""
        parameters = program._parameters(kernel)
        if len(arguments) != len(parameters):
            names = ", ".join(parameter.name for parameter in parameters)
            raise TypeError(
                f"kernel {kernel} takes {len(parameters)} arguments ({names}), not {len(arguments)}"
            )
        converted = (_library.Arg * len(parameters))()
        keep: list[object] = []
        for i, (parameter, value) in enumerate(zip(parameters, arguments, strict=True)):
            try:
                converted[i] = parameter.convert(value, keep)
            except (TypeError, ValueError, OverflowError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise kind(f"kernel {kernel}, argument {parameter.name}: {error}") from None
        items = _sizes("global_size", global_size)
        if not items:
            raise ValueError("global_size has no dimension")
        nd = _library.Range(
            items if all(items) else (), _sizes("local_size", local_size), _sizes("offset", offset)
        )
        handle = self._open_handle()
        check(library().hpart_run(handle, program._handle, kernel.encode(), nd, converted, len(converted)))
        return _last_report()

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike) -> NDArray[Any]:
        """Return an array in pinned memory, which reaches a GPU faster. Pinning is slow: reuse it."""
        item = np.dtype(dtype)
        extents = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
        size = math.prod(extents) * item.itemsize
        if item.hasobject or min(extents, default=0) < 0 or size > sys.maxsize:
            raise ValueError(f"there is no pinned array of shape {extents} and dtype {item}")
        handle = self._open_handle()
        address = library().hpart_alloc(handle, size, 1)
        if not address:
            raise failure()
        memory = (ctypes.c_char * size).from_address(address)
        free_with(memory, functools.partial(library().hpart_free, handle, address))
        return np.ndarray(extents, item, memoryview(memory))


def _sizes(what: str, given: Sizes) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, given if isinstance(given, Sequence) else [given]))
    except TypeError as error:
        raise TypeError(f"{what}: {error}") from None
    if len(sizes) > 3 or not all(0 <= size <= sys.maxsize for size in sizes):
        raise ValueError(f"{what} must be up to three sizes, not {given}")
    return sizes


def _last_report() -> Report:
    report = library().hpart_last_report().contents
    devices = tuple(
        DeviceReport(
            decode(d.name), d.share, d.seconds, d.bytes_in, d.bytes_out, d.left_out and decode(d.left_out)
        )
        for d in (pointer.contents for pointer in report.devices[: report.device_count])
    )
    return Report(decode(report.reason), report.seconds, devices, tuple(decode(report.warnings).splitlines()))
