"""OpenCL C types as NumPy dtypes and as bytes."""

import functools
import numbers
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

# A type or a parameter, as hpart_describe gives it.
Description = dict[str, Any]

_FLOATS = ("half", "float", "double")


def dtype_of(described: Description) -> "np.dtype[Any]":
    """Return the dtype with the devices' layout. A vector of 3 has 4 lanes."""
    kind, name, size = described["kind"], described["name"], described["size"]
    if kind == "scalar":
        return np.dtype(f"{'f' if name in _FLOATS else 'u' if name.startswith('u') else 'i'}{size}")
    if kind in ("vector", "array"):
        element = dtype_of(described["element"])
        return np.dtype((element.base, (size // max(element.itemsize, 1), *element.shape)))
    if kind in ("struct", "union"):
        members = described["members"]
        layout: Any = {
            "names": [member["name"] or f"anonymous {i}" for i, member in enumerate(members)],
            "formats": [dtype_of(member["type"]) for member in members],
            "offsets": [member["offset"] for member in members],
            "itemsize": size,
        }
        record: np.dtype[Any] = np.dtype(layout)
        return record
    return np.dtype(np.uint8)


def _numbers(dtype: "np.dtype[Any]", start: int = 0) -> Iterator[tuple[int, str]]:
    """Yield the offset and the type code of each number in an item."""
    if dtype.fields is not None:
        for field in dtype.fields.values():
            yield from _numbers(field[0], start + field[1])
    elif dtype.shape:
        for offset in range(0, dtype.itemsize, max(dtype.base.itemsize, 1)):
            yield from _numbers(dtype.base, start + offset)
    elif dtype.kind == "c":
        half = dtype.itemsize // 2
        yield from ((start + offset, f"{dtype.str[0]}f{half}") for offset in (0, half))
    else:
        yield start, "|u1" if dtype.kind == "b" else dtype.str


@functools.lru_cache(maxsize=1024)
def fits(given: "np.dtype[Any]", wanted: "np.dtype[Any]") -> bool:
    """Say whether a run of given items has the right number wherever a run of wanted ones has one.

    Either may be a multiple of the other: float32 and complex64 both fit a float2.
    """
    small, large = sorted((given.itemsize, wanted.itemsize))
    if small == 0 or large % small:
        return False
    present = set(_numbers(given))
    return all(
        (offset % given.itemsize, code) in present
        for start in range(0, given.itemsize, wanted.itemsize)
        for offset, code in _numbers(wanted, start)
    )


def _offsets(dtype: "np.dtype[Any]") -> dict[str, int]:
    """Return where each name lies in an item: the fields of a record, or the lanes of a short vector."""
    if dtype.base.fields is not None:
        return {name: field[1] for name, field in dtype.base.fields.items()}
    lanes = dtype.shape[-1] if dtype.shape else 0
    return {name: i * dtype.base.itemsize for i, name in enumerate("xyzw"[:lanes]) if lanes <= 4}


@functools.lru_cache(maxsize=1024)
def check_order(given: "np.dtype[Any]", wanted: "np.dtype[Any]") -> None:
    """Refuse a record with a field that has a member's name and another place. Other names mean nothing."""
    fields: dict[str, Any] = dict(given.base.fields or {})
    members: dict[str, Any] = dict(wanted.base.fields or {})
    places = _offsets(wanted)
    for name, (inner, offset, *_) in fields.items():
        if places.get(name, offset) != offset:
            raise TypeError(f"field {name!r} is at byte {offset}, but the kernel has it at {places[name]}")
        if inner.base.itemsize >= wanted.itemsize and name not in places:
            check_order(inner, wanted)  # a record that only wraps the items
        for other, (member, place, *_) in members.items():
            if other == name or name not in members and place == offset:
                check_order(inner, member)


def pack(described: Description, value: object, dtype: "np.dtype[Any]") -> bytes:
    """Return a value's bytes. Numbers must be in range; a struct is a record or a sequence of members."""
    kind, name, size = described["kind"], described["name"] or described["kind"], described["size"]
    if isinstance(value, np.ndarray | np.generic) and value.nbytes == size and fits(value.dtype, dtype):
        check_order(value.dtype, dtype)
        return value.tobytes()
    if kind == "scalar":
        return _pack_number(name, dtype, value)
    if kind in ("vector", "array"):
        element = described["element"]
        parts = [(i * element["size"], element) for i in range(described["length"])]
    elif kind == "struct":
        parts = [(member["offset"], member["type"]) for member in described["members"]]
    else:
        raise TypeError(f"expected one item of dtype {dtype}")
    if not isinstance(value, tuple | list | np.ndarray) or len(value) != len(parts):
        raise TypeError(f"expected {len(parts)} values for {name}, and got {value!r}")
    places = _offsets(dtype)
    for field, (offset, _) in zip(getattr(value, "_fields", ()), parts, strict=False):  # of a named tuple
        if places.get(field, offset) != offset:
            raise TypeError(f"field {field!r} is in another place in the kernel's {name}")
    packed = bytearray(size)
    for (offset, part), item in zip(parts, value, strict=True):
        packed[offset : offset + part["size"]] = pack(part, item, dtype_of(part))
    return bytes(packed)


def _pack_number(name: str, dtype: "np.dtype[Any]", value: object) -> bytes:
    if dtype.kind == "f" and isinstance(value, numbers.Real):
        with np.errstate(over="ignore"):
            rounded = np.array(float(value), dtype)
        if np.isinf(rounded) and not np.isinf(float(value)):
            raise ValueError(f"{value} is out of range for {name}")
        return rounded.tobytes()
    if dtype.kind != "f" and isinstance(value, numbers.Integral):
        if not np.iinfo(dtype).min <= operator.index(value) <= np.iinfo(dtype).max:
            raise ValueError(f"{value} is out of range for {name}")
        return np.array(value, dtype).tobytes()
    raise TypeError(f"expected a number of type {name}, and got {type(value).__name__}")
