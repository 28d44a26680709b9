"""Ctrl-C during a call of the library, which cannot be cancelled.

Python handles a signal only when the main thread runs Python. So a call that may be long is
made by a worker thread, and the main thread waits for that. After KeyboardInterrupt the call
is abandoned: it goes on, with all that it refers to, and later calls follow it.

A change of threads costs more than a small launch. A call like those that keep being short is
therefore made directly, and if Ctrl-C finds such a call stuck, a watchdog thread ends the process.
"""

import contextlib
import ctypes
import functools
import os
import queue
import signal
import socket
import sys
import threading
import time
import warnings
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

T = TypeVar("T")

# After STREAK calls in a row that took less than SHORT seconds, the next is made directly,
# unless its size is more than twice that of the largest of them.
SHORT, STREAK = 0.005, 16
# A program may compile kernels for ever, so only so many kinds of call are remembered.
MOST_KINDS = 4096
# How many seconds an interrupted program still waits for the library.
PATIENCE = 1.0

_main = threading.main_thread().ident  # None in a child of fork, which lacks the other threads
_streaks: dict[Hashable, tuple[int, int]] = {}  # for each kind of call: how many, and the largest size
_latest: "Future[Any] | None" = None  # of the worker's calls, while nobody has its result
_direct: object = None  # the work that the main thread is doing directly


def wait_for(kind: Hashable, work: Callable[[], T], size: int = 0) -> T:
    """Return what work does, so that Ctrl-C ends the wait. Calls of a kind and size should be alike."""
    if not _may_be_interrupted():
        return work()
    streak, largest = _streaks.get(kind, (0, 0))
    start = time.perf_counter()
    if streak >= STREAK and size <= 2 * largest and _latest is None and _watchdog():
        result = directly(work)
    else:
        result = _await(_hand_over(work))
    is_short = time.perf_counter() - start < SHORT
    if len(_streaks) > MOST_KINDS:
        _streaks.clear()
    _streaks[kind] = (streak + 1, max(largest, size)) if is_short else (0, 0)
    return result


def wait_long(work: Callable[[], T]) -> T:
    """Do as wait_for does, for work of which earlier calls tell nothing."""
    return _await(_hand_over(work)) if _may_be_interrupted() else work()


def wind_up(work: Callable[[], object]) -> None:
    """Wait for work that ends the use of a context; but not for long, if the program was interrupted."""
    if not _may_be_interrupted() or not interrupted():
        wait_long(work)
        return
    future = _hand_over(work)
    if wait([future], PATIENCE).done:
        _await(future)


def directly(work: Callable[[], T]) -> T:
    """Do work on this thread. That is also for finalizers, which would swallow KeyboardInterrupt."""
    global _direct
    if not _may_be_interrupted():
        return work()
    _watchdog()
    outer, _direct = _direct, work
    try:
        return work()
    finally:
        _direct = outer


def interrupted() -> bool:
    """Return whether an abandoned call is still running, or KeyboardInterrupt is ending the program."""
    uncaught = None if _is_interactive() else getattr(sys, "last_value", None)
    is_ending = isinstance(sys.exc_info()[1] or uncaught, KeyboardInterrupt)
    return is_ending or _latest is not None and not _latest.done()


def _may_be_interrupted() -> bool:
    return threading.get_ident() == _main and not sys.is_finalizing()


def _is_interactive() -> bool:
    return hasattr(sys, "ps1")


def _hand_over(work: Callable[[], T]) -> "Future[T]":
    global _latest
    if _latest is not None:
        _latest.add_done_callback(_warn_of_failure)
    future: Future[T] = Future()
    _latest = future
    worker().put((work, future))
    return future


def _await(future: "Future[T]") -> T:
    global _latest
    while not wait([future], 0.1).done:  # a signal that goes to a driver's thread wakes nobody
        pass
    _latest = None
    try:
        return future.result()
    finally:
        del future  # or its exception's traceback would keep the arrays until a collection


def _warn_of_failure(future: "Future[Any]") -> None:
    if future.exception():
        warnings.warn(f"an interrupted call failed: {future.exception()}", RuntimeWarning, stacklevel=1)


_Calls = queue.SimpleQueue[tuple[Callable[[], Any], "Future[Any]"]]


@functools.cache
def worker() -> _Calls:
    """Start the worker. An executor would not do: Python waits for its threads before it exits."""
    calls = _Calls()
    threading.Thread(target=_serve, args=[calls], name="hpart worker", daemon=True).start()
    return calls


def _serve(calls: _Calls) -> None:
    while True:
        work, future = calls.get()
        try:
            finish = functools.partial(future.set_result, work())
        except BaseException as error:
            finish = functools.partial(future.set_exception, error)
        del work, future  # the caller may count on freeing what they refer to
        finish()
        del finish


@functools.cache
def _watchdog() -> bool:
    """Start the watchdog, unless the program deals with signals itself or must outlive Ctrl-C."""
    if _is_interactive() or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return False
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    taken = signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
    if taken != -1:
        signal.set_wakeup_fd(taken)
        reader.close()
        writer.close()
        return False
    threading.Thread(target=_watch, args=[reader, writer], name="hpart watchdog", daemon=True).start()
    os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))
    return True


def _watch(reader: socket.socket, writer: socket.socket) -> None:
    with reader, writer:
        while numbers := reader.recv(64):
            if signal.SIGINT in numbers and _stays_stuck():
                _end_process()


def _stays_stuck() -> bool:
    stuck = _direct
    if stuck is None or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return False
    time.sleep(PATIENCE)
    return _direct is stuck


def _end_process() -> None:
    with contextlib.suppress(Exception):  # either may be closed
        sys.stdout.flush()
        print("KeyboardInterrupt, during a call of hpart that did not return", file=sys.stderr, flush=True)
    ctypes.CDLL(None).signal(signal.SIGINT, None)  # signal.signal is for the main thread alone
    os.kill(os.getpid(), signal.SIGINT)


def _after_fork() -> None:
    global _main
    has_threads = worker.cache_info().currsize or _watchdog.cache_info().currsize
    _main = None if has_threads else threading.get_ident()


os.register_at_fork(after_in_child=_after_fork)
