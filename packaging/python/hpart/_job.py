"""The events of what is queued."""

import atexit
import ctypes
import functools
import itertools
import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from . import _interrupt, _library
from ._library import check, free_with, library
from ._queue import Queue

Status = Literal["queued", "running", "complete", "failed"]
_STATUSES: tuple[Status, ...] = ("queued", "running", "complete", "failed")


@dataclass(frozen=True)
class Times:
    """When a job was queued, and when its work started and ended, in seconds on one clock."""

    queued: float
    start: float
    end: float


class Job:
    """The event of a launch, a task, a copy or a fill."""

    def __init__(self, queue: Queue, handle: ctypes.c_void_p) -> None:
        self._queue, self._handle = queue, handle
        free_with(self, functools.partial(library().hpart_job_free, handle))

    def wait(self) -> None:
        """Wait for its end, and raise its failure. No data moves."""
        self._queue.wait_for("Job.wait()", lambda: self._queue.check(library().hpart_job_wait(self._handle)))

    @property
    def status(self) -> Status:
        """Return how far it has got. It is running once a device's driver, or a thread, has it."""
        state = ctypes.c_int()
        check(library().hpart_job_get_state(self._handle, state))
        return _STATUSES[state.value]

    @property
    def times(self) -> Times:
        """Return its times. It must have been timed, and have ended."""
        times = _library.Times(ctypes.sizeof(_library.Times))
        check(library().hpart_job_times(self._handle, times))
        return Times(*times.seconds)

    def notify(self, function: "Callable[[Job], object]") -> None:
        """Have a function called with the job at its end. It runs on another thread, and may use hpart."""
        if not callable(function):
            raise TypeError(f"a callback is a function, not {type(function).__name__}")
        number = next(_numbers)
        _callbacks[number] = functools.partial(function, self)
        if status := library().hpart_job_notify(self._handle, _RUN_CALLBACK, number):
            del _callbacks[number]
            check(status)


class Request:
    """Asks for the job of the next thing that is queued, which is to follow some others."""

    def __init__(self, queue: Queue, after: Iterable[Job] | None, timed: bool) -> None:
        self._queue, self._after, self._timed = queue, list(after or ()), timed
        for job in self._after:
            if not isinstance(job, Job):
                raise TypeError(f"expected an hpart.Job to come after, and got {type(job).__name__}")

    def carry_out(self, enqueue: Callable[[], object]) -> Job:
        """Return the job of what enqueue, which must make no other call of the library, queues."""
        handle = ctypes.c_void_p()
        after = (ctypes.c_void_p * len(self._after))(*(job._handle for job in self._after))
        check(library().hpart_set_jobs(len(after), after, handle, _library.TIMED if self._timed else 0))
        try:
            enqueue()
        except BaseException:
            library().hpart_set_jobs(0, None, None, 0)  # it may not have got as far as the library
            raise
        return Job(self._queue, handle)


_numbers = itertools.count(1)
_callbacks: dict[int, Callable[[], object]] = {}  # those that have not returned
_returned = threading.Condition()


def _run_callback(number: int, _status: int) -> None:
    try:
        _callbacks[number]()  # ctypes prints an exception, as for one that cannot be raised
    finally:
        with _returned:
            del _callbacks[number]
            _returned.notify_all()


_RUN_CALLBACK = _library.Callback(_run_callback)


def _await_callbacks() -> None:
    with _returned:
        _returned.wait_for(lambda: not _callbacks)


@atexit.register
def _let_callbacks_return() -> None:
    """A callback needs the interpreter."""
    if _callbacks:
        _interrupt.wind_up(_await_callbacks)


os.register_at_fork(after_in_child=_callbacks.clear)
