"""Options as PyOpenCL's users write them, in the forms that the library takes."""

import os
import re
from collections.abc import Iterable

BuildOptions = str | Iterable[str | os.PathLike[str]] | None


def quote(word: str) -> str:
    """Return the text that the library reads as one build option."""
    return re.sub(r'["\\\s]', r"\\\g<0>", word, flags=re.ASCII) or '""'


def build_options(options: BuildOptions) -> str:
    """Join a list by blanks, as PyOpenCL does. What follows a lone -I or -D is one word, quoted or not."""
    if options is None or isinstance(options, str):
        return options or ""
    words: list[str] = []
    for option in map(os.fsdecode, options):
        is_value = words[-1:] in (["-I"], ["-D"]) and not option.startswith('"')
        words.append(quote(option) if is_value else option)
    return " ".join(words)


def listed(given: str | int | Iterable[object] | None) -> str:
    """Return a list of shares, devices or nodes as text, which the library checks."""
    if given is None or isinstance(given, str):
        return given or ""
    if not isinstance(given, Iterable):
        return str(given)  # one device's number
    return ",".join(map(str, given))
