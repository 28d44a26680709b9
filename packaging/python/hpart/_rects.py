"""NumPy's views as the rectangles that the library copies and fills."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library


def rects(*views: NDArray[Any]) -> list[_library.Rect] | None:
    """Return a rectangle for each of some views, so that their items correspond, or None if there are none.

    The views have one shape, which is not empty, and one size of item.
    """
    first = views[0]
    starts = [view.ctypes.data for view in views]
    # Each level has a count, and a step for each view. The innermost counts bytes.
    levels = [(first.itemsize, [1] * len(views))]
    for axis in sorted(range(first.ndim), key=lambda axis: abs(first.strides[axis])):
        count, steps = first.shape[axis], [view.strides[axis] for view in views]
        if count == 1:
            continue
        if steps[0] < 0:
            starts = [start + (count - 1) * step for start, step in zip(starts, steps, strict=True)]
            steps = [-step for step in steps]
        inner_count, inner_steps = levels[-1]
        if steps == [inner_count * step for step in inner_steps]:
            levels[-1] = (inner_count * count, inner_steps)
        elif all(step >= _extent(levels, i) for i, step in enumerate(steps)):
            levels.append((count, steps))
        else:
            return None
    if len(levels) > 3:
        return None
    counts = tuple(count for count, _ in levels)
    return [
        _library.Rect(start, counts, tuple(steps[i] for _, steps in levels[1:]))
        for i, start in enumerate(starts)
    ]


def _extent(levels: list[tuple[int, list[int]]], view: int) -> int:
    """Return the bytes from the first to the last of some levels of a view."""
    return 1 + sum((count - 1) * steps[view] for count, steps in levels)


def may_overlap(a: NDArray[Any], b: NDArray[Any]) -> bool:
    """Return whether two views share a byte, or that is hard to tell."""
    try:
        return bool(np.shares_memory(a, b, max_work=1000))
    except RuntimeError:
        return True


def pattern_of(item: bytes, rect: _library.Rect) -> bytes | None:
    """Return a pattern that fills a rectangle with an item, or None if the library takes none."""
    for size in (1, 2, 4, 8, 16, 32, 64, 128):
        if item == item[:size] * (len(item) // size) and not any(pitch % size for pitch in rect.pitches):
            return item[:size]
    return None
