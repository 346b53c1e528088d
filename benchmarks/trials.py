"""Trials: the MMRM beside R's mmrm, and the whole jackknife beside one of rbmi's n + 1 fits.

fev_data and bcva_data come from the installed mmrm. To add the DIA antidepressant trial (rbmi's
`antidepressant_data`), set FOURFOLD_ANTIDEPRESSANT to the path of a CSV file of it. To time the
long trial in an earlier version too, set FOURFOLD_EARLIER to the python that has it.
"""

import io
import os
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from timing import Comparison, best_time, r_time

import fourfold as ff

# The outcome, the main effects, the reference arm, and the least ratio of mmrm's time to ours.
MMRM_DATA = {
    "fev_data": ("FEV1", ["RACE", "SEX"], "PBO", 5),
    "bcva_data": ("BCVA_CHG", ["BCVA_BL", "RACE"], "CTL", 50),
}
EARLIER_JACKKNIFE = """import sys, time, pandas, fourfold
frame, start = pandas.read_csv(sys.stdin), time.perf_counter()
columns = dict(subject="PATIENT", visit="VISIT", arm="THERAPY", outcome="CHANGE", baseline="BASVAL")
fourfold.Trial(frame, **columns, reference="PLACEBO").effect(strategy="J2R")
print(time.perf_counter() - start)"""


def simulated(patients: int, visits: int, gaps: float) -> pd.DataFrame:
    """The antidepressant trial's shape: a quarter drop out, and a missed visit has no row."""
    rng = np.random.default_rng(1)
    drug, baseline = np.arange(patients) % 2, rng.normal(18, 5.5, patients).round()
    change = rng.normal(-1.2 - 0.7 * drug[:, None], 3.5, (patients, visits)).cumsum(axis=1)
    change -= 0.3 * (baseline[:, None] - 18)
    lost = rng.random(change.shape) < 0.28 / (visits - 1)
    missed = np.maximum.accumulate(lost * (np.arange(visits) > 0), axis=1)
    missed[:, 1:-1] |= rng.random((patients, visits - 2)) < gaps
    patient, visit = np.nonzero(~missed)
    columns = {"PATIENT": patient, "VISIT": visit + 4, "BASVAL": baseline[patient]}
    therapy = np.where(drug[patient], "DRUG", "PLACEBO")
    return pd.DataFrame(columns | {"THERAPY": therapy, "CHANGE": change[~missed].round()})


def jackknife(frame: pd.DataFrame) -> object:
    columns = {"subject": "PATIENT", "visit": "VISIT", "arm": "THERAPY", "outcome": "CHANGE"}
    trial = ff.Trial(frame, **columns, baseline="BASVAL", reference="PLACEBO")
    return trial.effect(strategy="J2R", inference="jackknife")


def one_mmrm_fit(frame: pd.DataFrame) -> float | None:
    setup = """suppressMessages(library(mmrm))
        for (name in c("PATIENT", "VISIT", "THERAPY")) d[[name]] <- factor(d[[name]])"""
    fit = "mmrm(CHANGE ~ VISIT * (THERAPY + BASVAL) + us(VISIT | PATIENT), d)"
    return r_time(setup, fit, data=frame)


def _output(command: list[str], given: str = "") -> str:
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout


def _kenward_roger(name: str) -> Comparison:
    outcome, covariates, reference, target = MMRM_DATA[name]
    frame = pd.read_csv(io.StringIO(_output(["Rscript", "-e", f"write.csv(mmrm::{name})"])))
    roles = {"subject": "USUBJID", "visit": "AVISIT", "arm": "ARMCD", "outcome": outcome}

    def ours() -> object:
        trial = ff.Trial(
            frame, **roles, reference=reference, main_effects=covariates, arms="pooled"
        )
        return trial.estimates(inference="kenward-roger")

    formula = f"{outcome} ~ {' + '.join(covariates)} + ARMCD * AVISIT + us(AVISIT | USUBJID)"
    fit = f'mmrm({formula}, {name}, method = "Kenward-Roger", vcov = "Kenward-Roger-Linear")'
    theirs = r_time("suppressMessages(library(mmrm))", fit, repeats=3 if len(frame) < 2000 else 1)
    return Comparison(f"MMRM with Kenward–Roger, {name}", best_time(ours), "mmrm", theirs, target)


def _long_trial(gaps: float) -> Comparison:
    frame, earlier = simulated(300, 20, gaps), None
    if python := os.environ.get("FOURFOLD_EARLIER"):
        earlier = float(_output([python, "-I", "-c", EARLIER_JACKKNIFE], frame.to_csv()))
    work = f"Jackknife, 300 simulated patients, 20 visits with {gaps:.0%} gaps"
    return Comparison(work, best_time(partial(jackknife, frame)), "fourfold 0.1.0", earlier, 5)


def comparisons() -> Iterator[Comparison]:
    if shutil.which("Rscript"):
        yield from map(_kenward_roger, MMRM_DATA)
    yield from map(_long_trial, (0.03, 0.1))
    trials = {
        "172 simulated patients, 4 visits": simulated(172, 4, 0.01),
        "600 simulated patients, 8 visits": simulated(600, 8, 0.03),
        "10,000 simulated patients, 4 visits": simulated(10_000, 4, 0.01),
    }
    if path := os.environ.get("FOURFOLD_ANTIDEPRESSANT"):
        trials["the antidepressant trial"] = pd.read_csv(path)
    for name, frame in trials.items():
        seconds = best_time(partial(jackknife, frame))
        # The whole jackknife may take twice as long as the peer's single fit.
        yield Comparison(f"Jackknife, {name}", seconds, "one fit by mmrm", one_mmrm_fit(frame), 0.5)
