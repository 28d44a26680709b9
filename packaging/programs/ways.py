"""What check.py and measure.py share: how Debian's OpenCL programs are started."""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
HPART = os.environ.get("HPART", str(HERE.parents[1] / "build" / "hpart"))
HUNG_SECONDS = 3600


class Failure(Exception):
    """A program has not done what it should."""


@dataclass
class Way:
    """One way to run programs: on a driver, or under the drop-in."""

    name: str
    folder: Path
    variables: dict[str, str] = field(default_factory=dict)
    prefix: list[str] = field(default_factory=list)

    def run(self, *line: str | Path, check: bool = True) -> str:
        # OpenCV would pass over a CPU, and PyOpenCL's tests would ask which platform to take.
        variables = {"OPENCV_OPENCL_DEVICE": ":ALL:0", "PYOPENCL_TEST": "0", **self.variables}
        self.folder.mkdir(parents=True, exist_ok=True)
        done = subprocess.run(
            [*self.prefix, *line],
            cwd=self.folder,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=HUNG_SECONDS,
        )
        crashed = done.returncode < 0 and bool(self.prefix)
        if crashed or check and done.returncode != 0:
            raise Failure(
                f"{line[0]} ended with {done.returncode}:\n{done.stdout[-4000:]}{done.stderr[-4000:]}"
            )
        return done.stdout


def only_driver(library: str, folder: Path) -> dict[str, str]:
    """Returns the variables under which any loader lists one driver."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "only.icd").write_text(library + "\n")
    return {"OCL_ICD_VENDORS": str(folder), "OCL_ICD_FILENAMES": library}


def installed_drivers() -> list[str]:
    named = os.environ.get("OCL_ICD_FILENAMES", "").split(":")
    files = sorted(Path(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")).glob("*.icd"))
    return [library for library in dict.fromkeys(named + [f.read_text().strip() for f in files]) if library]


def ffmpeg_chain(size: str, frames: int, *output: str) -> list[str]:
    chain = "format=yuv420p,hwupload,avgblur_opencl=3,sobel_opencl,hwdownload,format=yuv420p"
    start = "ffmpeg -nostdin -y -v error -init_hw_device opencl=o:0.0 -filter_hw_device o -f lavfi".split()
    return [*start, "-i", f"testsrc2=size={size}", "-frames:v", str(frames), "-vf", chain, *output]


def opencv_operations(side: int, rounds: int) -> list[str | Path]:
    return [sys.executable, HERE / "opencv_operations.py", str(side), str(rounds), "results.npz"]
