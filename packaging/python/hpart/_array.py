"""Arrays whose contents stay on the devices."""

import contextlib
import ctypes
import functools
import math
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _interrupt, _library
from ._job import Job, Request
from ._library import check, failure, free_with, library
from ._queue import Queue
from ._rects import may_overlap, pattern_of, rects

# Between a view's items, gaps of this many bytes cost more to move than to list.
_WIDE_GAP = 64


class Array:
    """A managed array, from Context.array: its contents stay wherever launches leave them.

    It is not a NumPy array, so stale contents cannot be seen by accident. get, assignment and borrow wait
    for the launches that they must, and move only what is stale. An index gives a view, as in NumPy.
    """

    def __init__(self, queue: Queue, host: NDArray[Any]) -> None:
        self._queue, self._host = queue, host
        # Its argument for each kind of parameter that it was found to suit.
        self._arguments: dict[object, _library.Arg] = {}

    @property
    def shape(self) -> tuple[int, ...]:
        return self._host.shape

    @property
    def dtype(self) -> "np.dtype[Any]":
        return self._host.dtype

    @property
    def size(self) -> int:
        return self._host.size

    @property
    def nbytes(self) -> int:
        return self._host.nbytes

    def __len__(self) -> int:
        return len(self._host)

    def __repr__(self) -> str:
        return f"hpart.Array(shape={self.shape}, dtype={self.dtype})"

    def __bool__(self) -> bool:
        raise TypeError("a managed array has no truth value: use get()")

    def __eq__(self, other: object) -> bool:
        raise TypeError("a managed array cannot be compared: use get()")

    def __reduce__(self) -> str:
        raise TypeError("a managed array cannot be copied this way, or pickled: use copy() or get()")

    def reshape(self, *shape: int) -> "Array":
        """Return a view of another shape."""
        if not self._host.flags.c_contiguous:
            raise ValueError("only a C-contiguous array can be reshaped")
        return Array(self._queue, self._host.reshape(*shape))

    def view(self, dtype: DTypeLike = None) -> "Array":
        """Return a view of the same bytes, as items of another type."""
        item = self.dtype if dtype is None else np.dtype(dtype)
        if item.hasobject:
            raise TypeError("a managed array cannot hold Python objects")
        return Array(self._queue, self._host.view(item))

    def copy(self) -> "Array":
        """Queue a copy, and return it. Its contents are on the devices that have the original's."""
        self._queue.check_not_borrowed(self._host)
        duplicate = new_array(self._queue, self.shape, self.dtype)
        queue_copy(self._queue, duplicate, self, Request(self._queue, (), timed=False))
        return duplicate

    def fill(self, value: ArrayLike) -> None:
        """Queue the setting of every item to a value. No data moves: each device makes what it needs."""
        self._queue.check_not_borrowed(self._host)
        queue_fill(self, value, Request(self._queue, (), timed=False))

    def __getitem__(self, index: object) -> "Array":
        parts: Any = index if isinstance(index, tuple) else (index,)
        for part in parts:
            is_integer = isinstance(part, int | np.integer) and not isinstance(part, bool)
            if not (is_integer or isinstance(part, slice) or part is None or part is ...):
                raise IndexError(f"a managed array takes integers and slices, not {type(part).__name__}")
        if not any(part is ... for part in parts):
            parts += (...,)  # or else integers alone would give a copy of the item
        return Array(self._queue, self._host[parts])

    def __setitem__(self, index: object, values: "ArrayLike | Array") -> None:
        target = self[index]
        if isinstance(values, Array) and target._can_be_given(values):
            queue_copy(self._queue, target, values, Request(self._queue, (), timed=False))
            return
        # All that can fail comes first: once the target is acquired, its old contents are gone.
        source = np.broadcast_to(np.asarray(values, self.dtype), target.shape)
        if target._has_to_queue_writes():
            queue_copy(self._queue, target, source.copy(), Request(self._queue, (), timed=False))
            return
        target._acquire(_replacing(target._host))
        target._host[...] = source

    def _can_be_given(self, source: "Array") -> bool:
        """Return whether an assignment is a plain copy, which may be queued."""
        queue = self._queue
        is_alike = source._queue is queue and (source.shape, source.dtype) == (self.shape, self.dtype)
        return is_alike and not queue.is_borrowed(self._host) and not queue.is_borrowed(source._host)

    def _has_to_queue_writes(self) -> bool:
        """Return whether the host cannot acquire just these items: a box's, or those in a cl_mem."""
        is_adopted = any(memory is _owner(self._host) for memory in self._queue.adopted.values())
        return (is_adopted or _is_box(self._host)) and not self._queue.is_borrowed(self._host)

    def get(self) -> NDArray[Any]:
        """Return a copy of the contents."""
        if _is_box(self._host) and not self._queue.is_borrowed(self._host):
            contents = np.empty(self.shape, self.dtype)
            queue_copy(self._queue, contents, self, Request(self._queue, (), timed=False)).wait()
            return contents
        self._acquire(_library.READ)
        return self._host.copy()

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a managed array must be copied, or else borrowed")
        return np.asarray(self.get(), dtype)

    @contextlib.contextmanager
    def borrow(self, *, write: bool = False) -> Iterator[NDArray[Any]]:
        """Lend the contents uncopied, for a with block. Do not keep them after it."""
        access = _library.WRITE if write else _library.READ
        self._acquire(access)
        with self._queue.lending(view := self._view(access)):
            try:
                yield view
            finally:
                view.flags.writeable = False

    def _acquire(self, access: int) -> None:
        if self.nbytes:
            self._queue.acquire(use_of(self._host, access))

    def _view(self, access: int) -> NDArray[Any]:
        view = self._host.view()
        view.flags.writeable = access != _library.READ
        return view


def _sparse_rect(view: NDArray[Any]) -> _library.Rect | None:
    """Return a view's rectangle if it has gaps that are worth leaving out: those of a tile, or wide ones."""
    found = None if view.flags.c_contiguous or not view.nbytes else rects(view)
    if not found or found[0].extent[1] <= 1:
        return None
    rect, is_tile = found[0], view.ndim > 1 and view[0].flags.c_contiguous
    return rect if is_tile or rect.pitches[0] - rect.extent[0] >= _WIDE_GAP else None


def _is_box(view: NDArray[Any]) -> bool:
    """Return whether a view has slices of rows, which a copy can pick out and a use cannot."""
    rect = _sparse_rect(view)
    return rect is not None and rect.extent[2] > 1


def _rows(view: NDArray[Any]) -> tuple[int, int] | None:
    """Return the width and the pitch of a view that a use can give by its rows."""
    rect = _sparse_rect(view)
    return None if rect is None or rect.extent[2] > 1 else (rect.extent[0], rect.pitches[0])


def use_of(view: NDArray[Any], access: int) -> _library.Use:
    """Return a use of a view's rows if they are regular, and otherwise of all between its ends."""
    spans = [(length - 1) * stride for length, stride in zip(view.shape, view.strides, strict=True)]
    use = _library.Use(ctypes.sizeof(_library.Use), access=access)
    if view.size:
        use.data = view.ctypes.data + sum(span for span in spans if span < 0)
        use.bytes = sum(abs(span) for span in spans) + view.itemsize
        use.width, use.pitch = _rows(view) or (0, 0)
    return use


def _replacing(view: NDArray[Any]) -> int:
    """Return the access that sets every item of a view."""
    return _library.OVERWRITE if view.flags.c_contiguous or _rows(view) else _library.WRITE


def queue_copy(
    queue: Queue, target: Array | NDArray[Any], source: Array | NDArray[Any], request: Request
) -> Job:
    """Queue a copy. What is no pair of rectangles, or needs a conversion, is left to NumPy in a task."""
    to, given = (side._host if isinstance(side, Array) else side for side in (target, source))
    if not np.can_cast(given.dtype, to.dtype, "same_kind"):
        raise TypeError(f"an array of {given.dtype} cannot be copied to one of {to.dtype}")
    given = np.broadcast_to(given, to.shape)
    is_plain = to.nbytes and to.dtype == given.dtype and not may_overlap(to, given)
    if not (pair := rects(to, given) if is_plain else None):
        uses = [use_of(given, _library.READ), use_of(to, _replacing(to))]
        return request.carry_out(lambda: queue.add_task(functools.partial(np.copyto, to, given), uses))
    copy = functools.partial(library().hpart_copy_rect, queue.view, pair[0], pair[1])
    job = _enqueue(queue, "copy()", to.nbytes, request, copy)
    # Freeing managed memory waits for its jobs. Ordinary memory must be kept.
    if ordinary := [side for side in (target, source) if not isinstance(side, Array)]:
        job.notify(lambda _: ordinary.clear())
    return job


def queue_fill(array: Array, value: ArrayLike, request: Request) -> Job:
    """Queue a fill. What is no rectangle, or has no pattern, is left to NumPy in a task."""
    queue, host, item = array._queue, array._host, np.zeros((), array.dtype)
    item[...] = value
    found = rects(host) if host.nbytes else None
    if not found or not (pattern := pattern_of(item.tobytes(), found[0])):
        uses = [use_of(host, _replacing(host))]
        return request.carry_out(lambda: queue.add_task(functools.partial(np.copyto, host, item), uses))
    fill = functools.partial(library().hpart_fill_rect, queue.view, found[0], pattern, len(pattern))
    return _enqueue(queue, "fill()", host.nbytes, request, fill)


def _enqueue(queue: Queue, kind: str, size: int, request: Request, call: Callable[[], int]) -> Job:
    queue.expect(kind, size)
    return _interrupt.directly(lambda: request.carry_out(lambda: check(call())))


def allocate(
    queue: Queue, function: Callable[..., int | None], shape: int | Sequence[int], dtype: DTypeLike
) -> NDArray[Any]:
    """Return an array in memory from hpart_alloc or hpart_alloc_managed."""
    item = np.dtype(dtype)
    extents = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
    size = math.prod(extents) * item.itemsize
    if item.hasobject or min(extents, default=0) < 0 or size > sys.maxsize:
        raise ValueError(f"there is no array of shape {extents} and dtype {item}")
    _library.free_put_off()
    return np.ndarray(extents, item, memoryview(own(queue, function(queue.context, size, 1), size)))


def own(queue: Queue, address: int | None, size: int, keep: object = None) -> "ctypes.Array[ctypes.c_char]":
    """Return memory that the library knows. Once nothing refers to it, it is freed, and keep let go."""
    if not address:
        raise failure()
    memory = (ctypes.c_char * size).from_address(address)
    vars(memory)["in_library"] = True
    free_with(memory, functools.partial(_free, queue.context, address, keep))
    return memory


def _free(context: ctypes.c_void_p, address: int, _kept: object) -> None:
    library().hpart_free(context, address)


def lies_in_library(array: NDArray[Any]) -> bool:
    """Return whether an array shows memory that came from own."""
    return getattr(_owner(array), "in_library", False)


def new_array(queue: Queue, shape: int | Sequence[int], dtype: DTypeLike) -> Array:
    return manage(queue, allocate(queue, library().hpart_alloc_managed, shape, dtype))


def _owner(array: NDArray[Any]) -> object:
    """Return the object whose memory an array shows."""
    owner: object = array
    while True:
        inner = owner.obj if isinstance(owner, memoryview) else getattr(owner, "base", None)
        if inner is None:
            return owner
        owner = inner


def manage(queue: Queue, host: NDArray[Any]) -> Array:
    """Return the array for new managed memory."""
    vars(_owner(host))["managed"] = True
    return Array(queue, host)


def check_not_lent(queue: Queue, array: object) -> None:
    """Refuse a NumPy view of managed memory: after a launch it would be stale, and its writes lost."""
    if isinstance(array, np.ndarray):
        if getattr(_owner(array), "managed", False):
            raise ValueError("it is a view that a managed array has lent: pass the managed array itself")
        queue.check_not_borrowed(array)
