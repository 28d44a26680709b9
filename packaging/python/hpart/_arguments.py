"""Python's values as the arguments of a kernel."""

import ctypes
import functools
import math
import numbers
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library
from ._array import Array
from ._types import Description, check_order, dtype_of, fits, pack


@dataclass(frozen=True, eq=False)
class Image:
    """An image. Its pixels may be managed. Their shape is ([depth,] [height,] width [, channels])."""

    pixels: NDArray[Any] | Array
    channel_order: str = "rgba"
    channel_type: str = "float"


@dataclass(frozen=True)
class Sampler:
    """A sampler_t."""

    addressing: str = "clamp_to_edge"
    filter: str = "nearest"
    normalized: bool = False


def _numbered(first: int, names: str) -> dict[str, int]:
    return {name: number for number, name in enumerate(names.split(), first)}


_ADDRESSING = _numbered(0x1130, "none clamp_to_edge clamp repeat mirrored_repeat")
_FILTERS = _numbered(0x1140, "nearest linear")
_ORDERS = (
    _numbered(0x10B0, "r a rg ra rgb rgba bgra argb intensity luminance")
    | _numbered(0x10BD, "depth")
    | _numbered(0x10C1, "srgba sbgra abgr")
)
# The dtype of each cl_channel_type, in the order of their numbers.
_CHANNEL_DTYPES = {
    "snorm_int8": "i1", "snorm_int16": "i2", "unorm_int8": "u1", "unorm_int16": "u2",
    "unorm_short_565": "u2", "unorm_short_555": "u2", "unorm_int_101010": "u4",
    "signed_int8": "i1", "signed_int16": "i2", "signed_int32": "i4",
    "unsigned_int8": "u1", "unsigned_int16": "u2", "unsigned_int32": "u4",
    "half_float": "f2", "float": "f4",
}  # fmt: skip
_CHANNEL_TYPES = _numbered(0x10D0, " ".join(_CHANNEL_DTYPES))


def _choose(choices: dict[str, int], name: str) -> int:
    if name not in choices:
        raise ValueError(f"{name!r} is not one of {', '.join(choices)}")
    return choices[name]


class Parameter:
    """One parameter of a kernel."""

    def __init__(self, described: Description) -> None:
        self.name: str = described["name"]
        self.kind: str = described["kind"]
        self.read_only: bool = described["read_only"] or self.kind == "constant"
        self.type: Description = described["type"]
        self.dtype = dtype_of(self.type)
        self.is_buffer = self.kind in ("global", "constant")
        # Parameters with the same signature take the same arguments.
        self.signature = sys.intern(repr(described | {"name": ""}))
        self._number = functools.lru_cache(maxsize=64, typed=True)(self._value)

    def convert(self, value: object, keep: list[object]) -> _library.Arg:
        """Return the argument for a value. What it points to, other than arrays, is added to keep."""
        if self.is_buffer:
            return self._buffer(value)
        if self.kind == "value":
            # Loops repeat their numbers. The zeros of floats are equal, but have different bits.
            repeats = type(value) is int or type(value) is float and value != 0
            argument, packed = self._number(value) if repeats else self._value(value)
            keep.append(packed)
            return argument
        if self.kind == "local":
            if not isinstance(value, numbers.Integral):
                raise TypeError(f"expected the number of elements in local memory, and got {value!r}")
            if not 0 < int(value) <= sys.maxsize:
                raise ValueError(f"local memory cannot have {value} elements")
            return _library.Arg(_library.LOCAL, None, int(value), self.dtype.itemsize)
        data: Any
        if self.kind == "image" and isinstance(value, Image):
            kind, data = _library.IMAGE, self._image(value)
        elif self.kind == "sampler" and isinstance(value, Sampler):
            modes = _choose(_ADDRESSING, value.addressing), _choose(_FILTERS, value.filter)
            kind, data = _library.SAMPLER, (ctypes.c_uint32 * 3)(bool(value.normalized), *modes)
        elif self.kind in ("image", "sampler"):
            raise TypeError(f"expected an hpart.{self.kind.title()}, and got {type(value).__name__}")
        else:
            raise TypeError(f"a {self.kind} cannot be passed from the host")
        keep.append(data)
        return _library.Arg(kind, ctypes.addressof(data), 1, ctypes.sizeof(data))

    def _value(self, value: object) -> tuple[_library.Arg, object]:
        packed = pack(self.type, value, self.dtype)
        data = ctypes.create_string_buffer(packed, len(packed))
        return _library.Arg(_library.VALUE, ctypes.addressof(data), 1, len(packed)), data

    def _array(self, value: object, dtype: "np.dtype[Any] | None") -> NDArray[Any]:
        """Check that a value can be used in place."""
        if not isinstance(value, np.ndarray):
            raise TypeError(f"expected a NumPy array, and got {type(value).__name__}")
        if value.dtype.hasobject:
            raise TypeError("an array of Python objects cannot be passed")
        if dtype is not None and not fits(value.dtype, dtype):
            raise TypeError(f"expected an array of {dtype.base}, and got one of {value.dtype}")
        if dtype is not None and value.dtype.fields is not None:
            check_order(value.dtype, dtype)
        if not value.flags.c_contiguous:
            raise ValueError("the array is not C-contiguous; numpy.ascontiguousarray makes a copy that is")
        if not value.flags.writeable and not self.read_only:
            raise ValueError("the array is read-only, but the parameter is not const, or is cast and written")
        return value

    def _buffer(self, value: object) -> _library.Arg:
        if value is None:
            return _library.Arg(_library.BUFFER, None, 0, 1)
        array = self._array(value, None if self.type["kind"] == "opaque" else self.dtype)
        is_triple = self.type["kind"] == "vector" and self.type["length"] == 3
        if is_triple and array.ndim > 1 and array.shape[-1] == 3 and array.dtype == self.dtype.base:
            raise ValueError(f"a {self.type['name']} takes the room of 4 numbers, but the rows have 3")
        if array.nbytes % self.dtype.itemsize:
            raise ValueError(f"{array.nbytes} bytes are not whole elements of {self.dtype.itemsize} bytes")
        return _library.Arg(_library.BUFFER, array.ctypes.data, array.nbytes, 1)

    def _image(self, image: Image) -> _library.Image:
        order, channel = _choose(_ORDERS, image.channel_order), _choose(_CHANNEL_TYPES, image.channel_type)
        pixels = self._array(image.pixels, np.dtype(_CHANNEL_DTYPES[image.channel_type]))
        name = self.type["name"]  # such as image2d_array_t
        axes = int(name[len("image")]) + ("_array" in name)
        if pixels.ndim not in (axes, axes + 1) or math.prod(pixels.shape) == 0:
            raise ValueError(f"an {name} has {axes} axes and then its channels, and got {pixels.shape}")
        extent = pixels.shape[:axes][::-1]
        return _library.Image(pixels.ctypes.data, pixels.nbytes, order, channel, extent)
