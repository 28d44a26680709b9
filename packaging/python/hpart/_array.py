"""Arrays whose contents stay on the devices."""

import contextlib
import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _library
from ._queue import Queue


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
        raise TypeError("a managed array cannot be copied or pickled: use get()")

    def reshape(self, *shape: int) -> "Array":
        """Return a view of another shape."""
        if not self._host.flags.c_contiguous:
            raise ValueError("only a C-contiguous array can be reshaped")
        return Array(self._queue, self._host.reshape(*shape))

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
        # All that can fail comes first: once the target is acquired, its old contents are gone.
        source = np.broadcast_to(np.asarray(values, self.dtype), target.shape)
        exact = target._host.flags.c_contiguous or target._is_tile()
        target._acquire(_library.OVERWRITE if exact else _library.WRITE)
        target._host[...] = source

    def get(self) -> NDArray[Any]:
        """Return a copy of the contents."""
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
            self._queue.acquire(self._use(access))

    def _view(self, access: int) -> NDArray[Any]:
        view = self._host.view()
        view.flags.writeable = access != _library.READ
        return view

    def _is_tile(self) -> bool:
        """Return whether it is contiguous rows, with a gap after each."""
        host = self._host
        if host.size == 0 or host.ndim < 2:
            return False
        return bool(host[0].flags.c_contiguous and host.strides[0] > host[0].nbytes)

    def _use(self, access: int) -> _library.Use:
        """Return a use of the array's rows if they are regular, and otherwise of all between its ends."""
        host = self._host
        spans = [(length - 1) * stride for length, stride in zip(host.shape, host.strides, strict=True)]
        use = _library.Use(ctypes.sizeof(_library.Use), access=access)
        if host.size:
            use.data = host.ctypes.data + sum(span for span in spans if span < 0)
            use.bytes = sum(abs(span) for span in spans) + host.itemsize
            if self._is_tile():
                use.width, use.pitch = host[0].nbytes, host.strides[0]
        return use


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
