"""Times unmodified programs on each driver alone and under the drop-in, with default options and warm caches.

    measure.py [PROGRAM...]

It needs only Python, and leaves out the programs that are not installed. $HPART is the command,
beside which round-trip must lie.
"""

import importlib.util
import json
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
    "opencv": (importlib.util.find_spec("cv2"), lambda way: printed(way.run(*opencv_operations(2048, 5)))),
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


def plain_timings(way: Way, *arguments: str) -> list[dict]:
    return json.loads(way.run(HPART, "bench", "--json", *arguments))["rows"]


def compare_launches(alone: Way, under: Way) -> None:
    """Under the drop-in, the plain programs of hpart bench get its device whichever they ask for."""
    common = ["--memory", "ordinary", "--output", "bench.json", "--contenders"]
    drivers = plain_timings(alone, *common, "plain-cpu,plain-gpu")
    own = {(row["program"], row["size"]): row for row in plain_timings(under, *common, "plain-gpu")}
    ratios: dict[str, list[float]] = {}
    for row in drivers:
        medians = [t["median"] for t in row.get("timings", {}).values() if "median" in t and "error" not in t]
        timing = own[row["program"], row["size"]].get("timings", {}).get("plain-gpu", {})
        if not medians or "median" not in timing or "error" in timing:
            print(f"{row['program']}, {row['size']}: not timed {timing.get('error', '')}")
            continue
        ratio = min(medians) / timing["median"]
        print(f"{row['program']}, {row['size']}: {ratio:.2f}")
        for group in (f"{row['class']}-bound, {row['size']}", "all"):
            ratios.setdefault(group, []).append(ratio)
    for group, values in sorted(ratios.items()):
        print(
            f"hpart bench, {group}: {statistics.geometric_mean(values):.2f} times, at least {min(values):.2f}"
        )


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
