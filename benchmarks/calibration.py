"""How often default 95% intervals cover the truth, on data that break the simplest model.

Each `calibration_<subject>.py` beside this file lists its `DESIGNS`. With no argument all are run;
name subjects to run fewer. The table is printed as Markdown.
"""

import argparse
import math
from importlib import import_module
from pathlib import Path
from zlib import crc32

import numpy as np
from designs import Design

from fourfold import FourfoldError

SUBJECTS = sorted(
    path.stem.removeprefix("calibration_")
    for path in Path(__file__).parent.glob("calibration_*.py")
)


def coverage(design: Design, replicates: int) -> tuple[float, int]:
    """The share covered, where a refusal counts as a miss, and the number of refusals."""
    covered = refused = 0
    for replicate in range(replicates):
        rng = np.random.default_rng([crc32(design.name.encode()), replicate])
        try:
            low, high = design.interval(rng)
        except FourfoldError:
            refused += 1
        else:
            covered += bool(low <= design.truth <= high)
    return covered / replicates, refused


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=", ".join(SUBJECTS))
    parser.add_argument("subjects", nargs="*", default=SUBJECTS)
    parser.add_argument("--only", default="", help="Designs whose name holds this text.")
    parser.add_argument("--replicates", type=int, help="By default, each design's own number.")
    options = parser.parse_args()
    print("| Default | Design | Replicates | Covers, % (error) | Refused | Target, % |")
    print("|---|---|---|---|---|---|")
    for subject in options.subjects:
        for design in import_module(f"calibration_{subject}").DESIGNS:
            if options.only in design.name:
                replicates = options.replicates or design.replicates
                share, refused = coverage(design, replicates)
                error = math.sqrt(share * (1 - share) / replicates)
                target = "none" if design.target is None else f"{100 * design.target:.0f}"
                print(
                    f"| {design.default} | {design.name} | {replicates:,} "
                    f"| {100 * share:.1f} ({100 * error:.1f}) | {refused} | {target} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
