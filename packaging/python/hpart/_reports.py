"""What the library says about launches, transfers and energy."""

import ctypes
import functools
import threading
from dataclasses import dataclass

from ._library import check, decode, failure, free_with, library


@dataclass(frozen=True)
class DeviceReport:
    """One device's part in a launch."""

    name: str
    share: float  # its percentage of the work-items
    seconds: float
    bytes_in: int
    bytes_out: int
    left_out: str | None  # why it could not run the kernel
    cores: int | None  # how many of a CPU's cores ran, if not all
    backend: str = ""  # "native" or "opencl"
    not_native: str | None = None  # why a CPU did not use its native back end


@dataclass(frozen=True)
class BufferReport:
    """How the devices shared one of a launch's buffers or images."""

    name: str  # the parameter's
    strategy: str  # "unused", "read", "direct", "deferred", "partials" or "merge"


@dataclass(frozen=True)
class Report:
    """How a launch ran."""

    reason: str  # what chose the split, or why there was none
    seconds: float
    devices: tuple[DeviceReport, ...]
    warnings: tuple[str, ...]  # the failures that it recovered from
    trial: bool  # it tried something other than the best known
    buffers: tuple[BufferReport, ...] = ()

    @property
    def ran_on(self) -> tuple[str, ...]:
        """Return the names of the devices that had a share."""
        return tuple(device.name for device in self.devices if device.share)


@dataclass(frozen=True)
class Traffic:
    """What has moved for managed arrays on one device since the context was opened."""

    bytes_in: int
    bytes_out: int
    bytes_direct: int  # the part of bytes_in that came straight from another device
    bytes_held: int  # at present
    evictions: int
    kernels: int


@dataclass(frozen=True)
class Energy:
    """The energy that the machine's counters saw."""

    seconds: float
    joules: float
    counted: tuple[str, ...]
    not_counted: tuple[str, ...]


def _lines(text: bytes) -> tuple[str, ...]:
    return tuple(decode(text).splitlines())


def last_report() -> Report:
    report = library().hpart_last_report().contents
    devices = tuple(
        DeviceReport(
            decode(d.name),
            d.share,
            d.seconds,
            d.bytes_in,
            d.bytes_out,
            d.left_out and decode(d.left_out),
            d.cores or None,
            decode(d.backend),
            d.not_native and decode(d.not_native),
        )
        for d in (pointer.contents for pointer in report.devices[: report.device_count])
    )
    buffers = tuple(
        BufferReport(decode(b.name), decode(b.strategy))
        for b in (pointer.contents for pointer in report.buffers[: report.buffer_count])
    )
    reason, warnings = decode(report.reason), _lines(report.warnings)
    return Report(reason, report.seconds, devices, warnings, bool(report.trial), buffers)


class Meter:
    """Counts energy from when Context.meter made it. Counters are coarse: meter a second or more."""

    def __init__(self, context: ctypes.c_void_p) -> None:
        self._context, self._handle, self._lock = context, ctypes.c_void_p(), threading.Lock()
        check(library().hpart_meter_start(context, self._handle))
        free_with(self, functools.partial(library().hpart_meter_free, self._handle))

    def read(self) -> Energy:
        with self._lock:
            if not (reading := library().hpart_meter_read(self._handle)):
                raise failure()
            c = reading.contents
            return Energy(c.seconds, c.joules, _lines(c.counted), _lines(c.not_counted))
