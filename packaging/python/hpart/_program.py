"""Compiling OpenCL C."""

import ctypes
import functools
import itertools
import json
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arguments import Parameter
from ._library import check, encode, free_with, library
from ._options import BuildOptions, build_options, quote

_numbers = itertools.count()


def _define(macro: str, value: object) -> str:
    if value is None:
        return f"-D{macro}"
    # The preprocessor would take True for an unknown name, and so for 0.
    return f"-D{macro}={int(value) if isinstance(value, bool | np.bool_) else value}"


class Program:
    """Compiled OpenCL C. It belongs to no context, and compiling needs no device.

    options is a string as clBuildProgram takes it, or a list as PyOpenCL does. name stands for the
    file in diagnostics, and its folder is searched first for included files.
    """

    def __init__(
        self,
        source: str | bytes,
        *,
        defines: Mapping[str, str | int | float | None] | None = None,
        include_dirs: Iterable[str | os.PathLike[str]] = (),
        options: BuildOptions = "",
        name: str | os.PathLike[str] = "source.cl",
    ) -> None:
        if not isinstance(source, str | bytes):
            raise TypeError(f"the source must be text, not {type(source).__name__}")
        if isinstance(include_dirs, str):
            raise TypeError("include_dirs must be a list of folders, not one string")
        words = [_define(macro, value) for macro, value in (defines or {}).items()]
        words += [f"-I{os.fspath(folder) or '.'}" for folder in include_dirs]
        line = encode("the options", " ".join([*map(quote, words), build_options(options)]))
        self._number = next(_numbers)
        self._handle = ctypes.c_void_p()
        check(
            library().hpart_compile(
                encode("the name", name), encode("the source", source), line, self._handle
            )
        )
        free_with(self._handle, functools.partial(library().hpart_release, self._handle.value))
        described = json.loads(library().hpart_describe(self._handle))
        self._kernels = {k["name"]: [Parameter(p) for p in k["params"]] for k in described["kernels"]}
        if described["warnings"]:
            warnings.warn(described["warnings"], stacklevel=2)

    def dtype(self, kernel: str, parameter: str) -> "np.dtype[Any]":
        """Return the dtype of a parameter, or of what it points to, with the devices' layout."""
        for candidate in self._parameters(kernel):
            if candidate.name == parameter:
                return candidate.dtype
        raise ValueError(f"kernel {kernel} has no parameter {parameter!r}")

    def _parameters(self, kernel: str) -> list[Parameter]:
        if kernel not in self._kernels:
            raise ValueError(f"the program has no kernel {kernel!r}; it has: {', '.join(self._kernels)}")
        return self._kernels[kernel]


@dataclass(frozen=True)
class Variant:
    """Code of their own for some devices, for Context.load.

    devices lists them as Context does, and options are added to the build options. program runs in place
    of the first, and must compute the same results. binary is from Context.binary, or was built offline
    from the source that "hpart compile --emit-cl" writes.
    """

    devices: str
    options: BuildOptions = ""
    program: Program | None = None
    binary: bytes | None = None
