"""Launching kernels."""

import contextlib
import ctypes
import dataclasses
import functools
import operator
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, SupportsIndex, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _interrupt, _library
from ._arguments import Image
from ._array import (
    Array,
    allocate,
    check_not_lent,
    lies_in_library,
    manage,
    new_array,
    own,
    queue_copy,
    queue_fill,
    use_of,
)
from ._job import Job, Request
from ._library import Error, check, encode, failure, free_with, library
from ._options import build_options, listed
from ._program import Program, Variant
from ._queue import Queue
from ._reports import Meter, Report, Traffic, last_report

Sizes = SupportsIndex | Sequence[SupportsIndex]
_INTEGERS = (int, np.integer)


class HasHandle(Protocol):
    """An OpenCL object as PyOpenCL wraps it."""

    @property
    def int_ptr(self) -> int: ...


@runtime_checkable
class DeviceArray(Protocol):
    """An array in a cl_mem, such as a pyopencl.array.Array."""

    base_data: HasHandle | None
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: "np.dtype[Any]"

    def finish(self) -> None: ...


# A cl_command_queue, a cl_mem or a cl_event.
Handle = int | HasHandle


class Context:
    """Runs kernels on a set of devices. Open one, and use it for all launches, from any thread.

    An option that is left out is taken from its HPART_* environment variable. With adopt, a command queue
    of the program's own, that queue's device works in the queue's OpenCL context.
    """

    def __init__(
        self,
        *,
        devices: str | int | Iterable[str | int] | None = "",
        split: str | Iterable[float | str] | None = (),
        scheduler: str = "",
        model: str | os.PathLike[str] = "",
        threads: int = 0,
        reproducible: bool = False,
        adapt: str = "",
        learned: str | os.PathLike[str] = "",
        nodes: str | Iterable[str] | None = "",
        peers: bool = False,
        managed_bytes: int = 0,
        cores: int = 0,
        cpu: str = "",
        wait_for_builds: bool = False,
        discrete: bool = False,
        adopt: Handle | None = None,
    ) -> None:
        for count, bits, what in (threads, 32, "threads"), (cores, 32, "cores"), (managed_bytes, 63, "bytes"):
            if not 0 <= count < 1 << bits:
                raise ValueError(f"there cannot be {count} {what}")
        flags = {
            _library.REPRODUCIBLE: reproducible,
            _library.DISCRETE: discrete,
            _library.PEERS: peers,
            _library.WAIT_FOR_BUILDS: wait_for_builds,
        }
        options = _library.Options(
            size=ctypes.sizeof(_library.Options),
            devices=encode("devices", listed(devices)),
            split=encode("split", listed(split)),
            scheduler=encode("scheduler", scheduler),
            model=encode("model", model),
            threads=threads,
            flags=_library.REPORT | sum(flag for flag, wanted in flags.items() if wanted),
            adapt=encode("adapt", adapt),
            learned=encode("learned", learned),
            nodes=encode("nodes", listed(nodes)),
            managed_bytes=managed_bytes,
            cores=cores,
            cpu=encode("cpu", cpu),
        )
        handle = ctypes.c_void_p()
        if adopt is None:
            check(library().hpart_open(options, handle))
        else:
            check(library().hpart_adopt(_handle(adopt), options, handle))
        # Running launches and arrays refer to the handle too, so none outlives the context.
        free_with(handle, functools.partial(library().hpart_close, handle.value))
        self._queue: Queue | None = Queue(handle)

    def __enter__(self) -> "Context":
        return self

    def __exit__(self, kind: object, *details: object) -> None:
        with contextlib.suppress(*[Error] if kind else []):
            self.close()

    def close(self) -> None:
        """Wait for what is queued, and free the context once its arrays are gone.

        It raises a failure that nothing has raised yet.
        """
        if (queue := self._queue) is None:
            return
        self._queue = None
        _interrupt.wind_up(functools.partial(_finish, queue))

    def _open(self) -> Queue:
        if (queue := self._queue) is None:
            raise Error("the context is closed")
        return queue

    def load(self, program: Program, *variants: Variant) -> None:
        """Build a program for all devices now, and not at its first launch. Variants replace earlier ones."""
        converted = [
            _library.Variant(
                ctypes.sizeof(_library.Variant),
                encode("devices", listed(variant.devices)),
                encode("the options", build_options(variant.options)),
                variant.program and variant.program._handle,
                variant.binary,
                len(variant.binary or b""),
            )
            for variant in variants
        ]
        array = (_library.Variant * len(converted))(*converted)
        queue = self._open()

        def build() -> None:
            check(library().hpart_load_variants(queue.context, program._handle, array, len(variants)))

        _interrupt.wait_long(build)

    def binary(self, program: Program, device: int) -> bytes:
        """Return a program as the context's device at that position builds it."""
        if not 0 <= device <= sys.maxsize:
            raise ValueError(f"the context has no device at position {device}")
        size = ctypes.c_size_t()
        if not (address := library().hpart_binary(self._open().context, program._handle, device, size)):
            raise failure()
        return ctypes.string_at(address, size.value)

    def run(
        self,
        program: Program,
        kernel: str,
        global_size: Sizes,
        *arguments: object,
        local_size: Sizes | None = (),
        offset: Sizes | None = (),
    ) -> Report:
        """Launch a kernel and wait for it. Arrays are updated in place, and other threads run meanwhile."""
        queue, nd = self._open(), _range(global_size, local_size, offset)
        converted, keep = _convert(queue, program, kernel, arguments, queued=False)

        # Its default keeps the arguments for a launch that outlives this call.
        def launch(_kept: object = (arguments, keep)) -> Report:
            name = kernel.encode()
            check(library().hpart_run(queue.context, program._handle, name, nd, converted, len(converted)))
            return last_report()

        return _interrupt.wait_for((program._number, kernel), launch, _size(nd, arguments))

    def submit(
        self,
        program: Program,
        kernel: str,
        global_size: Sizes,
        *arguments: object,
        local_size: Sizes | None = (),
        offset: Sizes | None = (),
        after: Iterable[Handle] | None = (),
        event: bool = False,
    ) -> int | None:
        """Queue a launch on managed arrays. The results are those of program order.

        A failure reaches wait, and whoever reads what depends on it. On an adopted context the launch follows
        the OpenCL events in after; with event, it returns a cl_event for its end, for the caller to release.
        """
        queue, nd = self._open(), _range(global_size, local_size, offset)
        converted, keep = _convert(queue, program, kernel, arguments, queued=True)
        name, before, done = kernel.encode(), list(after or ()), ctypes.c_void_p()

        def enqueue(_kept: object = (arguments, keep)) -> None:
            if before or event:
                events = (ctypes.c_void_p * len(before))(*map(_handle, before))
                check(library().hpart_set_events(len(events), events, done if event else None))
            check(library().hpart_run(queue.view, program._handle, name, nd, converted, len(converted)))

        queue.expect((program._number, kernel), _size(nd, arguments))
        _interrupt.wait_for(("submit()", program._number, kernel), enqueue)
        return done.value

    def start(
        self,
        program: Program,
        kernel: str,
        global_size: Sizes,
        *arguments: object,
        local_size: Sizes | None = (),
        offset: Sizes | None = (),
        after: Iterable[Job] | None = (),
        timed: bool = False,
    ) -> Job:
        """Do as submit does, and return the launch's job, which has times if it is timed.

        The launch begins only once the jobs in after have ended, and fails if one of them does.
        """
        queue, nd = self._open(), _range(global_size, local_size, offset)
        converted, keep = _convert(queue, program, kernel, arguments, queued=True)
        name, request = kernel.encode(), Request(queue, after, timed)

        def enqueue(_kept: object = (arguments, keep)) -> None:
            check(library().hpart_run(queue.view, program._handle, name, nd, converted, len(converted)))

        queue.expect((program._number, kernel), _size(nd, arguments))
        return _interrupt.wait_for(("submit()", program._number, kernel), lambda: request.carry_out(enqueue))

    def copy(
        self,
        target: Array | NDArray[Any],
        source: Array | NDArray[Any],
        *,
        after: Iterable[Job] | None = (),
        timed: bool = False,
    ) -> Job:
        """Queue what numpy.copyto does. Either array may be managed, so it also reads and writes those.

        Between two of them, contents that are on a device stay there. Leave a NumPy array alone until the
        job has ended.
        """
        queue = self._open()
        for side in target, source:
            if not isinstance(side, np.ndarray):
                _usable(queue, side)
            elif side.dtype.hasobject:
                raise TypeError("an array of Python objects cannot be copied")
            check_not_lent(queue, side)
        if isinstance(target, np.ndarray) and not target.flags.writeable:
            raise ValueError("the target is read-only")
        return queue_copy(queue, target, source, Request(queue, after, timed))

    def fill(
        self, array: Array, value: ArrayLike, *, after: Iterable[Job] | None = (), timed: bool = False
    ) -> Job:
        """Do as Array.fill does, and return the job."""
        queue = self._open()
        return queue_fill(_usable(queue, array), value, Request(queue, after, timed))

    def task(
        self,
        function: Callable[..., object],
        *,
        reads: Sequence[Array] = (),
        writes: Sequence[Array] = (),
        after: Iterable[Job] | None = (),
        timed: bool = False,
    ) -> Job:
        """Queue a call on the host, ordered among launches by the managed arrays that it uses.

        The function gets NumPy views of reads and then of writes, which it must not keep. It runs on another
        thread, and cannot use hpart. Its exception becomes the cause of the failure that reaches wait.
        """
        queue = self._open()
        if not callable(function) or isinstance(reads, Array) or isinstance(writes, Array):
            raise TypeError("a task is a function, with lists of the arrays that it reads and writes")
        uses = [(array, _library.READ) for array in reads] + [(array, _library.WRITE) for array in writes]
        for array, _ in uses:
            _usable(queue, array)
        call = functools.partial(function, *(array._view(access) for array, access in uses))
        converted = [use_of(array._host, access) for array, access in uses]
        return Request(queue, after, timed).carry_out(lambda: queue.add_task(call, converted))

    def wait(self) -> None:
        """Wait for all that is queued, and raise the first failure since the last wait. No data moves."""
        queue = self._open()
        queue.wait_for("wait()", queue.wait)

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike) -> NDArray[Any]:
        """Return an array in pinned memory, which reaches a GPU faster. Pinning is slow: reuse it."""
        return allocate(self._open(), library().hpart_alloc, shape, dtype)

    def managed_zeros(self, shape: int | Sequence[int], dtype: DTypeLike) -> Array:
        """Return a managed array, whose contents stay on the devices between launches."""
        array = new_array(self._open(), shape, dtype)
        if array.nbytes:
            array.reshape(-1).view(np.uint8).fill(0)  # so that no device has to be sent the zeros
        return array

    def array(self, values: ArrayLike, dtype: DTypeLike = None) -> Array:
        """Return a managed array with a copy of some values."""
        source = np.asarray(values, dtype)
        array = new_array(self._open(), source.shape, source.dtype)
        array[...] = source
        return array

    def manage(self, values: NDArray[Any]) -> Array:
        """Return a managed array that uses a NumPy array's memory, uncopied.

        Leave the NumPy array alone until the managed one and its views are gone. It then has their contents.
        """
        queue = self._open()
        if not isinstance(values, np.ndarray) or values.dtype.hasobject:
            raise TypeError("only a NumPy array of numbers or records can be managed")
        if not values.flags.c_contiguous or not values.flags.writeable:
            raise ValueError("only a writable, C-contiguous array can be managed")
        if not values.nbytes:
            return new_array(queue, values.shape, values.dtype)
        if lies_in_library(values):
            raise ValueError("the array's memory is hpart's already")
        _library.free_put_off()
        check(library().hpart_manage(queue.context, values.ctypes.data, values.nbytes))
        memory = own(queue, values.ctypes.data, values.nbytes, keep=values)
        return manage(queue, np.ndarray(values.shape, values.dtype, memoryview(memory)))

    def adopt(self, buffer: Handle | DeviceArray, dtype: DTypeLike = None) -> Array:
        """Return an array that stands for a pyopencl.array.Array, or a flat one for a cl_mem and a dtype.

        It must be of the adopted context. A launch on it acts as if it were enqueued on the adopted queue.
        """
        queue = self._open()
        if isinstance(buffer, DeviceArray):
            return _adopt_array(queue, buffer).view(dtype)
        if dtype is None:
            raise TypeError("a cl_mem is adopted with a dtype")
        item = np.dtype(dtype)
        if item.hasobject or not item.itemsize:
            raise ValueError(f"there is no array of dtype {item}")
        memory = _adopt_memory(queue, buffer)
        return manage(queue, np.ndarray(len(memory) // item.itemsize, item, memory))

    def traffic(self) -> tuple[Traffic, ...]:
        """Return what has moved for managed arrays so far, on each device."""
        context, counted = self._open().context, _library.Traffic(ctypes.sizeof(_library.Traffic))
        totals = []
        for device in range(library().hpart_device_count(context)):
            check(library().hpart_get_traffic(context, device, counted))
            totals.append(Traffic(*counted.counts))
        return tuple(totals)

    def meter(self) -> Meter:
        """Start to count energy."""
        return Meter(self._open().context)

    def forget(self) -> None:
        """Drop what was learned from the times of launches."""
        check(library().hpart_forget(self._open().context))

    def save_learned(self, path: str | os.PathLike[str]) -> None:
        """Append the times that were measured to a sweep file, for "hpart train"."""
        check(library().hpart_save_learned(self._open().context, encode("the path", path)))


def _finish(queue: Queue) -> None:
    with contextlib.suppress(*[Error] if queue.raised.is_set() else []):
        queue.wait()
    # The library does so as it closes, which arrays may put off for ever.
    check(library().hpart_save_learned(queue.context, b""))


def _handle(given: Handle) -> int:
    address = getattr(given, "int_ptr", given)
    if not isinstance(address, int) or isinstance(address, bool) or not 0 < address < 1 << 64:
        raise TypeError(f"expected an OpenCL handle, or an object with one as int_ptr, and got {given!r}")
    return address


def _adopt_memory(queue: Queue, buffer: Handle) -> memoryview:
    """Return the memory that stands for a cl_mem. All arrays within one share it."""
    handle, size = _handle(buffer), ctypes.c_size_t()
    if (memory := queue.adopted.get(handle)) is None:
        _library.free_put_off()
        address = library().hpart_adopt_buffer(queue.context, handle, size)
        # A pool would give the cl_mem to another, once the buffer's object had gone.
        memory = queue.adopted[handle] = own(queue, address, size.value, keep=buffer)
    return memoryview(memory)


def _adopt_array(queue: Queue, array: DeviceArray) -> Array:
    if array.base_data is None:  # it is empty
        return new_array(queue, array.shape, array.dtype)
    array.finish()  # what it waits for may be in another queue
    memory = _adopt_memory(queue, array.base_data)
    return manage(queue, np.ndarray(array.shape, array.dtype, memory, array.offset, array.strides))


def _usable(queue: Queue, array: object) -> Array:
    """Check that a launch or a task may use a managed array."""
    if not isinstance(array, Array):
        raise TypeError(f"queued work needs a managed array from Context.array, not {type(array).__name__}")
    if array._queue is not queue:
        raise ValueError("the array belongs to another context")
    queue.check_not_borrowed(array._host)
    return array


def _convert(
    queue: Queue, program: Program, kernel: str, arguments: Sequence[object], *, queued: bool
) -> "tuple[ctypes.Array[_library.Arg], list[object]]":
    """Return a kernel's arguments, and what must be kept while they are in use."""
    parameters = program._parameters(kernel)
    if len(arguments) != len(parameters):
        names = ", ".join(parameter.name for parameter in parameters)
        raise TypeError(f"kernel {kernel} takes {len(parameters)} arguments ({names}), not {len(arguments)}")
    converted = (_library.Arg * len(parameters))()
    keep: list[object] = []
    for i, (parameter, value) in enumerate(zip(parameters, arguments, strict=True)):
        try:
            if parameter.is_buffer and (isinstance(value, Array) or queued and value is not None):
                array = _usable(queue, value)
                if parameter.signature not in array._arguments:
                    array._arguments[parameter.signature] = parameter.convert(array._host, keep)
                converted[i] = array._arguments[parameter.signature]
            elif isinstance(value, Image) and (queued or isinstance(value.pixels, Array)):
                pixels = _usable(queue, value.pixels)._host
                converted[i] = parameter.convert(dataclasses.replace(value, pixels=pixels), keep)
            else:
                if parameter.kind != "value":
                    check_not_lent(queue, value.pixels if isinstance(value, Image) else value)
                converted[i] = parameter.convert(value, keep)
        except (TypeError, ValueError, OverflowError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"kernel {kernel}, argument {parameter.name}: {error}") from None
    return converted, keep


def _size(nd: _library.Range, arguments: Sequence[object]) -> int:
    """Return a number that grows with a launch's range, and with any argument that may count iterations."""
    size = nd.items
    for value in arguments:
        if isinstance(value, _INTEGERS):
            size *= abs(int(value)) or 1
    return size


def _range(global_size: Sizes, local_size: Sizes | None, offset: Sizes | None) -> _library.Range:
    return _checked_range(
        _sizes("global_size", global_size), _sizes("local_size", local_size), _sizes("offset", offset)
    )


@functools.lru_cache(maxsize=256)
def _checked_range(items: tuple[int, ...], local: tuple[int, ...], offset: tuple[int, ...]) -> _library.Range:
    for what, sizes in ("global_size", items), ("local_size", local), ("offset", offset):
        if len(sizes) > 3 or not all(0 <= size <= sys.maxsize for size in sizes):
            raise ValueError(f"{what} must be up to three sizes, not {sizes}")
    if not items:
        raise ValueError("global_size has no dimension")
    return _library.Range(items if all(items) else (), local, offset)


def _sizes(what: str, given: Sizes | None) -> tuple[int, ...]:
    if type(given) is int:
        return (given,)
    if given is None:
        return ()
    sizes: Any = given.tolist() if isinstance(given, np.ndarray) else given
    try:
        return tuple(map(operator.index, sizes if isinstance(sizes, (tuple, Sequence)) else [sizes]))
    except TypeError as error:
        raise TypeError(f"{what}: {error}") from None
