"""The queue of a context's launches and tasks."""

import atexit
import contextlib
import ctypes
import functools
import itertools
import os
import threading
import warnings
import weakref
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _interrupt, _library
from ._library import Error, check, free_with, library


class Queue:
    """Orders what touches managed arrays. The context and its arrays share it."""

    def __init__(self, context: ctypes.c_void_p) -> None:
        self.context = context
        self.view = ctypes.c_void_p()
        options = _library.Options(size=ctypes.sizeof(_library.Options), flags=_library.ASYNC)
        check(library().hpart_with(context, options, self.view))
        # Set if a failure was raised since the last wait, which will then return it again.
        self.raised = threading.Event()
        free_with(self, functools.partial(_close_view, self.view, context, self.raised))
        self._failures: list[tuple[bytes, BaseException]] = []
        self._borrowed: dict[int, NDArray[Any]] = {}
        # What was queued since the last wait: the total size for each kind of work.
        self._backlog: dict[Hashable, int] = {}
        # The memory that stands for each adopted cl_mem, while some array has it.
        self.adopted: weakref.WeakValueDictionary[int, ctypes.Array[ctypes.c_char]] = (
            weakref.WeakValueDictionary()
        )
        _queues.add(self)
        _loaded_in()
        _interrupt.worker()  # at exit it would be too late to start

    def check(self, status: int) -> None:
        """Raise a failure, with a task's exception as its cause."""
        if status:
            self.raised.set()
            error = _library.failure(status)
            causes = (cause for text, cause in self._failures if text.decode() in str(error))
            raise error from next(causes, None)

    def expect(self, kind: Hashable, size: int) -> None:
        """Note work that is being queued."""
        self._backlog[kind] = self._backlog.get(kind, 0) + size

    def wait_for(self, name: str, work: Callable[[], None]) -> None:
        """Do work that waits for the queue. It is like earlier calls that followed the same kinds of work."""
        backlog = self._backlog.copy()
        self._backlog.clear()
        _interrupt.wait_for((name, frozenset(backlog)), work, sum(backlog.values()))

    def acquire(self, use: _library.Use) -> None:
        self.wait_for("get()", lambda: self.check(library().hpart_acquire_all(self.context, use, 1)))

    def wait(self) -> None:
        if _library.in_task():
            raise Error("a task cannot wait")
        earlier = [task for task in list(_tasks.values()) if task.queue is self and task.queued]
        try:
            self.check(library().hpart_wait(self.context))
        finally:
            self.raised.clear()
            self._failures = []
            for task in earlier:  # one that depends on a failure never ran
                _tasks.pop(task.number, None)
            _library.free_put_off()

    def add_task(self, function: Callable[[], object], uses: Sequence[_library.Use]) -> None:
        task, array = _Task(next(_numbers), self, function), (_library.Use * len(uses))(*uses)
        _tasks[task.number] = task
        self.expect("task", 1)
        enqueue = functools.partial(
            library().hpart_queue_task, self.context, _RUN_TASK, task.number, array, len(uses)
        )
        if status := _interrupt.directly(enqueue):
            del _tasks[task.number]
            check(status)
        task.queued = True

    @contextlib.contextmanager
    def lending(self, view: NDArray[Any]) -> Iterator[None]:
        self._borrowed[id(view)] = view
        try:
            yield
        finally:
            del self._borrowed[id(view)]

    def is_borrowed(self, view: NDArray[Any]) -> bool:
        return any(np.may_share_memory(view, lent) for lent in list(self._borrowed.values()))

    def check_not_borrowed(self, view: NDArray[Any]) -> None:
        if self._borrowed and self.is_borrowed(view):
            raise ValueError("the array is borrowed: leave the with block first")


def _drain(context: ctypes.c_void_p, raised: threading.Event) -> None:
    """Wait where nobody can catch a failure, and warn of one that would pass unseen."""
    if os.getpid() == _loaded_in() and library().hpart_wait(context) and not raised.is_set():
        warnings.warn(f"nobody waited for a failure: {_library.failure()}", RuntimeWarning, stacklevel=1)


def _close_view(view: ctypes.c_void_p, context: ctypes.c_void_p, raised: threading.Event) -> None:
    try:
        _drain(context, raised)
    finally:
        library().hpart_close(view)


@dataclass
class _Task:
    number: int
    queue: Queue
    function: Callable[[], object]
    queued: bool = False


# The process that made the first queue. In a child that it forks, every call fails.
_loaded_in = functools.cache(os.getpid)
_queues: "weakref.WeakSet[Queue]" = weakref.WeakSet()
_numbers = itertools.count(1)
_tasks: dict[int, _Task] = {}  # those that have not begun
# The latest message of each of the library's threads, which it copies once the task has returned.
_messages: dict[int, ctypes.c_char_p] = {}


def _run_task(number: int) -> int | None:
    _library.this_thread.in_task = True
    task = _tasks.pop(number)
    try:
        result = task.function()
        if isinstance(result, Coroutine | Generator | AsyncGenerator):
            raise TypeError(f"the task did nothing but return a {type(result).__name__}")
    except BaseException as error:
        text = f"{type(error).__name__}: {error}".replace("\0", " ").encode(errors="replace")
        task.queue._failures.append((text, error))
        message = _messages[threading.get_ident()] = ctypes.c_char_p(text)
        return ctypes.cast(message, ctypes.c_void_p).value
    return None


_RUN_TASK = _library.Task(_run_task)


@atexit.register
def _drain_all() -> None:
    """Let tasks end while there is still an interpreter."""
    for queue in list(_queues):
        _interrupt.wind_up(functools.partial(_drain, queue.context, queue.raised))
