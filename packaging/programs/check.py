"""Runs other people's OpenCL programs on plain PoCL and under the drop-in, and compares.

    check.py [--quick | PROGRAM...]

Each runs by default and in halves on two devices with memory of their own, first with empty caches
and then again. "make test-programs" installs them.
"""

import hashlib
import json
import re
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from ways import HPART, Failure, Way, ffmpeg_chain, installed_drivers, only_driver, opencv_operations

PYOPENCL_TESTS = Path("/usr/share/doc/python-pyopencl-doc/examples")
# It wants a device to have the type that was asked for. The drop-in's answers any request, as a GPU.
PYOPENCL_EXPECTED = "test_platform_get_devices"
# These give another thread some milliseconds, and so fail on a busy machine.
PYOPENCL_TIMED = "(test_user_event or test_event_set_callback)"


def pyopencl(
    *files: str, chosen: str = f"not {PYOPENCL_EXPECTED} and not {PYOPENCL_TIMED}"
) -> Callable[[Way], set[str]]:
    def failures(way: Way) -> set[str]:
        options = ["-q", "-rfE", "--tb=short", "-p", "no:cacheprovider", "-k", chosen]
        text = way.run(
            sys.executable, "-B", "-m", "pytest", *options, *(PYOPENCL_TESTS / f for f in files), check=False
        )
        if not re.search(r"\d+ passed", text):
            raise Failure(text[-4000:])
        # A test's name has the device's in brackets.
        return set(re.findall(r"^(?:FAILED|ERROR) \S*::(\w+)", text, re.MULTILINE))

    return failures


def piglit(way: Way) -> set[str]:
    folder = next(Path("/usr/lib").glob("*/piglit/bin"))
    tests = sorted([*folder.glob("cl-api-*"), *folder.glob("cl-custom-*")])
    failed = {test.name for test in tests if '"result": "pass"' not in way.run(test, check=False)}
    print(f"      {way.name}: {len(tests) - len(failed)} of {len(tests)} pass")
    return failed


def clblast(*routines: str) -> Callable[[Way], set[str]]:
    def failures(way: Way) -> set[str]:
        for routine in routines:
            if not re.search(r"[1-9]\d* test\(s\) passed", way.run(f"clblast_test_{routine}", "-q")):
                raise Failure(f"no test of {routine} has passed")
        return set()  # a test that fails sets the exit status

    return failures


def hashcat(way: Way) -> set[str]:
    word = "split"
    digest = hashlib.md5(word.encode()).hexdigest()
    options = (
        "-m 0 -a 3 -D 1,2 -O --force --quiet --potfile-disable --restore-disable --logfile-disable".split()
    )
    return set() if f"{digest}:{word}" in way.run("hashcat", *options, digest, "?l" * len(word)) else {word}


def clpeak(way: Way) -> set[str]:
    text = way.run("clpeak", "--kernel-latency", "--transfer-bandwidth")
    return {
        line for line in ("enqueueReadBuffer", "enqueueUnmap", "Kernel launch latency") if line not in text
    }


def ffmpeg(way: Way) -> np.ndarray:
    way.run(*ffmpeg_chain("320x240", 5, "-f", "rawvideo", "frames.yuv"))
    return np.fromfile(way.folder / "frames.yuv", np.uint8).astype(int)


def opencv(way: Way) -> dict[str, np.ndarray]:
    way.run(*opencv_operations(512, 2))
    return dict(np.load(way.folder / "results.npz"))


def more_failures(got: set[str], plain: set[str]) -> str:
    return " ".join(sorted(got - plain))


def differing_frames(got: np.ndarray, plain: np.ndarray) -> str:
    """A mean that lies between two levels may round either way, and Sobel's weights add up to 8."""
    distance = np.abs(got - plain)
    if distance.max() <= 8 and np.mean(distance > 0) < 0.01:
        return ""
    return f"{np.mean(distance > 0):.2%} of the bytes differ, by up to {distance.max()}"


def differing_results(got: dict[str, np.ndarray], plain: dict[str, np.ndarray]) -> str:
    """Only what is computed in floats may differ, by their rounding."""

    def agrees(name: str) -> bool:
        if plain[name].dtype == np.float32:
            return np.allclose(got[name], plain[name], rtol=1e-5, atol=1e-5)
        return np.abs(got[name].astype(int) - plain[name]).max() <= (name == "warpAffine")

    return " ".join(name for name in plain if not agrees(name))


@dataclass
class Program:
    run: Callable[[Way], Any]
    # Says what is wrong with a result beside plain PoCL's, or nothing.
    compare: Callable[[Any, Any], str] = more_failures


PROGRAMS = {
    "piglit": Program(piglit),
    "pyopencl-api": Program(pyopencl("test_wrapper.py", "test_enqueue_copy.py")),
    "pyopencl-events": Program(pyopencl("test_wrapper.py", chosen=PYOPENCL_TIMED)),
    "pyopencl-array": Program(pyopencl("test_array.py")),
    "pyopencl-algorithm": Program(pyopencl("test_algorithm.py")),
    "clblast-axpy": Program(clblast("xaxpy")),
    "clblast": Program(clblast("xdot", "xgemv", "xgemm")),
    "ffmpeg": Program(ffmpeg, differing_frames),
    "opencv": Program(opencv, differing_results),
    "clpeak": Program(clpeak),
    "hashcat": Program(hashcat),
}
QUICK = ["pyopencl-api", "clblast-axpy", "ffmpeg"]
SETUPS = {"default": {}, "halves": {"HPART_DEVICES": "0,0", "HPART_DISCRETE": "1", "HPART_SPLIT": "50,50"}}


class Counting(Way):
    """Runs programs under the drop-in, and adds up their summaries."""

    def __init__(self, name: str, folder: Path, variables: dict[str, str]) -> None:
        super().__init__(name, folder, variables, [HPART, "exec", "--summary", "summary.json"])
        self.counts = dict.fromkeys(("launches", "split", "passed_through", "failed"), 0)

    def run(self, *line: str | Path, check: bool = True) -> str:
        text = super().run(*line, check=check)
        summary = json.loads((self.folder / "summary.json").read_text())
        for key in self.counts:
            self.counts[key] += summary[key]
        return text


def caches(folder: Path) -> dict[str, str]:
    names = ("XDG_CACHE_HOME", "XDG_DATA_HOME", "HPART_CACHE", "POCL_CACHE_DIR")
    (folder / "caches").mkdir(parents=True, exist_ok=True)
    return dict.fromkeys(names, str(folder / "caches"))


def check(name: str, work: Path) -> None:
    program = PROGRAMS[name]
    pocl = only_driver(next(d for d in installed_drivers() if "pocl" in d), work / "vendors")
    plain = program.run(Way("PoCL", work / "plain", pocl | caches(work / "plain")))
    for setup, variables in SETUPS.items():
        for state in ("cold", "warm"):
            way = Counting(f"{setup}, {state}", work / setup, pocl | caches(work / setup) | variables)
            start = time.monotonic()
            wrong = program.compare(program.run(way), plain)
            counts = way.counts
            if (
                wrong
                or counts["failed"]
                or not counts["launches"]
                or setup == "halves"
                and not counts["split"]
            ):
                raise Failure(f"{way.name}: {wrong} {counts}")
            print(f"ok    {name}, {way.name} ({time.monotonic() - start:.0f} s): {counts}", flush=True)


def passes(name: str) -> bool:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        try:
            check(name, Path(work))
        except Failure as failure:
            print(f"FAIL  {name}: {failure}", flush=True)
            return False
    return True


def main() -> int:
    quick = sys.argv[1:] == ["--quick"]
    names = QUICK if quick else sys.argv[1:] or list(PROGRAMS)
    if not set(names) <= set(PROGRAMS):
        sys.exit("the programs are " + " ".join(PROGRAMS))
    with ThreadPoolExecutor(2 if quick else 1) as pool:
        return 0 if all(list(pool.map(passes, names))) else 1


sys.exit(main())
