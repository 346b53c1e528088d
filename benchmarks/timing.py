"""Timing two pieces of work side by side."""

import shutil
import subprocess
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd


class Comparison(NamedTuple):
    """`target` is the least acceptable ratio of the peer's time to ours."""

    work: str
    seconds: float
    peer: str
    peer_seconds: float | None  # None where the peer is not installed
    target: float


def best_time(work: Callable[[], object], *, budget: float = 1.0, least: int = 1) -> float:
    """The shortest of as many calls as fit in `budget` seconds, and of `least` at least."""
    times: list[float] = []
    end = time.perf_counter() + budget
    while len(times) < least or time.perf_counter() < end:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(work: Callable[[], object]) -> float:
    """The most that Python and numpy hold at once for `work`, its inputs apart."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def r_time(
    setup: str, work: str, *, repeats: int = 3, data: pd.DataFrame | None = None
) -> float | None:
    """The shortest time of `work` inside R, start-up and `setup` apart. None without R.

    R knows `data` as `d`.
    """
    if shutil.which("Rscript") is None:
        return None
    with TemporaryDirectory() as folder:
        if data is not None:
            data.to_csv(Path(folder, "d.csv"), index=False)
            setup = f'd <- read.csv("d.csv"); {setup}'
        # Sys.time, because system.time rounds to a millisecond.
        program = f"""{setup}
            cat("\\n", min(replicate({repeats}, {{ gc(); began <- Sys.time(); {{ {work} }}
                as.numeric(Sys.time() - began, units = "secs") }})))"""
        done = subprocess.run(
            ["Rscript", "-"], input=program, cwd=folder, text=True, capture_output=True
        )
    if done.returncode:
        raise RuntimeError(f"R failed:\n{done.stderr}")
    return float(done.stdout.split()[-1])
