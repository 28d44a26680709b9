"""Times unmodified programs on each driver alone and under the drop-in, with default options and warm caches.

    measure.py [PROGRAM...]

It needs only Python, and leaves out the programs that are not installed. $HPART is the command,
beside which round-trip must lie. $BUDGET, such as 20s, bounds each of the four runs of "launches".
"""

import importlib.util
import json
import os
import re
import resource
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from ctypes.util import find_library
from pathlib import Path

from ways import HERE, HPART, Failure, Way, ffmpeg_chain, installed_drivers, only_driver, opencv_operations

# Seconds, by what took them.
Times = dict[str, float]
ROUND_TRIP = Path(HPART).with_name("round-trip")


def printed(text: str) -> Times:
    return {name: float(value) for name, _, value in (line.rpartition(" ") for line in text.splitlines())}


def whole_runs(way: Way, name: str, runs: int, *line: str | Path) -> Times:
    def cpu_time() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    walls, cpus = [], []
    for _ in range(runs):
        wall, cpu = time.perf_counter(), cpu_time()
        way.run(*line)
        walls.append(time.perf_counter() - wall)
        cpus.append(cpu_time() - cpu)
    return {name: statistics.median(walls), name + ", CPU time": statistics.median(cpus)}


def clpeak(way: Way) -> Times:
    rates = re.findall(
        r"(enqueue(?:Write|Read)Buffer[ a-z-]*?) *: *([\d.]+)", way.run("clpeak", "--transfer-bandwidth")
    )
    return {f"clpeak, 1 GB by {name}": 1 / float(rate) for name, rate in rates}


# Each has what must be installed, and what times it.
PROGRAMS: dict[str, tuple[object, Callable[[Way], Times]]] = {
    "start": (True, lambda way: whole_runs(way, "start", 15, ROUND_TRIP, "start")),
    "enqueue": (True, lambda way: printed(way.run(ROUND_TRIP, "enqueue"))),
    "copies": (True, lambda way: printed(way.run(ROUND_TRIP, "copies"))),
    "clpeak": (shutil.which("clpeak"), clpeak),
    "gemm": (find_library("clblast"), lambda way: printed(way.run(sys.executable, HERE / "gemm.py", "2048"))),
    "ffmpeg": (
        shutil.which("ffmpeg"),
        lambda way: whole_runs(way, "ffmpeg, 20 frames", 3, *ffmpeg_chain("1280x720", 20, "-f", "null", "-")),
    ),
    "opencv": (importlib.util.find_spec("cv2"), lambda way: printed(way.run(*opencv_operations(2048, 9)))),
}


def compare(name: str, ways: list[Way]) -> None:
    """The last way is the drop-in's."""
    installed, measure = PROGRAMS[name]
    if not installed:
        print(f"{name}: not installed")
        return
    results = []
    for way in ways:
        measure(way)  # fills the caches
        results.append(measure(way))
    for what, own in results[-1].items():
        best = min(times[what] for times in results[:-1])
        cells = "  ".join(
            f"{way.name} {times[what] * 1e3:.4g} ms" for way, times in zip(ways, results, strict=True)
        )
        gain = f"{best / own:.2f} times the better driver's speed, {(own - best) * 1e3:+.4g} ms"
        print(f"{what}: {cells}; {gain}", flush=True)


def plain_medians(way: Way, *arguments: str) -> dict[tuple[str, str, str], dict[str, float]]:
    """Returns the seconds of each contender that was timed, by program, size and class."""
    line = [HPART, "bench", "--json", "--memory", "ordinary", "--output", "bench.json", *arguments]
    if "BUDGET" in os.environ:
        line += ["--budget", os.environ["BUDGET"]]
    return {
        (row["program"], row["size"], row["class"]): {
            name: t["median"]
            for name, t in row.get("timings", {}).items()
            if "median" in t and "error" not in t
        }
        for row in json.loads(way.run(*line))["rows"]
    }


def compare_launches(alone: Way, under: Way) -> None:
    """plain-gpu writes, runs and reads on any device. Under the drop-in it gets that, whatever it asks for.

    plain-cpu is another program, which copies nothing. The second figure counts it among the drivers' times.
    """
    drivers = plain_medians(alone, "--contenders", "plain-cpu,plain-gpu")
    devices = json.loads(alone.run(HPART, "devices", "--json"))["devices"]
    cpu = next(device["number"] for device in devices if device["type"] == "cpu")
    on_cpu = plain_medians(alone, "--contenders", "plain-gpu", "--devices", f"{cpu},{cpu}")
    plain_medians(under, "--contenders", "plain-gpu")  # fills the caches
    ratios: dict[str, list[tuple[float, float]]] = {}
    for row, own in plain_medians(under, "--contenders", "plain-gpu").items():
        program, size, bound = row
        alike = [times[row] for times in (drivers, on_cpu) if row in times]
        same = [times["plain-gpu"] for times in alike if "plain-gpu" in times]
        if len(alike) < 2 or not same or not own:
            print(f"{program}, {size}: not timed")
            continue
        ratio = min(same) / own["plain-gpu"], min(*same, *drivers[row].values()) / own["plain-gpu"]
        print(f"{program}, {size}: {ratio[0]:.2f}; {ratio[1]:.2f}")
        for group in (f"{bound}-bound, {size}", "all"):
            ratios.setdefault(group, []).append(ratio)
    for group, pairs in sorted(ratios.items()):
        columns = zip(*pairs, strict=True)
        cells = (f"{statistics.geometric_mean(c):.2f} times, at least {min(c):.2f}" for c in columns)
        print(f"hpart bench, {group}:", "; beside the CPU in place, ".join(cells))


def main() -> None:
    names = sys.argv[1:] or [*PROGRAMS, "launches"]
    if not set(names) <= {*PROGRAMS, "launches"}:
        sys.exit("the programs are launches " + " ".join(PROGRAMS))
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        drivers = [
            Way(Path(d).name, work, only_driver(d, work / str(i))) for i, d in enumerate(installed_drivers())
        ]
        under = Way("hpart", work, prefix=[HPART, "exec"])
        for name in names:
            if name == "launches":
                compare_launches(Way("drivers", work), under)
            else:
                compare(name, [*drivers, under])


try:
    main()
except Failure as failure:
    sys.exit(str(failure))
