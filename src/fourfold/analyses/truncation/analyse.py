from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fourfold.analyses.products import Results
from fourfold.analyses.truncation.settings import Settings
from fourfold.conditional.truncation.parametric import TruncatedFit, fit_truncated
from fourfold.conditional.truncation.sample import lynden_bell
from fourfold.core.errors import FitError


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    pieces: dict[str, list[pd.DataFrame]] = {}
    summary: dict[str, Any] = {}
    for group, rows in table.groupby("group", sort=False):
        estimate = lynden_bell(rows["time"], rows["truncation"], counts=rows["cases"])
        keys = ("cases", "horizon", "median", "gap", "cases_before_gap")
        headlines = {key: getattr(estimate, key) for key in keys}
        tables = {"lynden-bell": estimate.to_frame(settings.level)}
        try:
            fits = dict(_fits(settings, rows))
        except FitError as error:
            fits, headlines["no_fit"] = {}, str(error)
        if fits:
            tables |= _fit_tables(settings, fits, estimate.horizon)
            for row in tables["fits"].query("likelihood == 'conditional'").to_dict("records"):
                keys = ("shape", "scale", "scale_low", "scale_high", "on_boundary")
                headlines[row["family"]] = {key: row[key] for key in keys}
                headlines["power_law_exponent"] = row["power_law_exponent"]
        summary[str(group)] = headlines
        for name, frame in tables.items():
            frame.insert(0, "group", group)
            pieces.setdefault(name, []).append(frame)
    joined = {name: pd.concat(frames, ignore_index=True) for name, frames in pieces.items()}
    return Results(joined, summary)


def _fits(settings: Settings, rows: pd.DataFrame) -> Iterator[tuple[tuple[str, str], TruncatedFit]]:
    for family in settings.families:
        for likelihood in ("conditional", "naive"):
            fit = fit_truncated(
                rows["time"],
                rows["truncation"],
                family=family,
                counts=rows["cases"],
                ignore_truncation=likelihood == "naive",
            )
            yield (family, likelihood), fit


def _fit_tables(
    settings: Settings, fits: dict[tuple[str, str], TruncatedFit], horizon: float
) -> dict[str, pd.DataFrame]:
    rows, curves, profiles = [], [], []
    times = np.linspace(0, horizon, 101)
    for (family, likelihood), fit in fits.items():
        names = {"family": family, "likelihood": likelihood}
        row = names | fit.to_frame().iloc[0].to_dict()
        for parameter in ("shape", "scale"):
            ends = fit.confidence_interval(settings.level, parameter=parameter)
            row[f"{parameter}_low"], row[f"{parameter}_high"] = ends
        rows.append(row)
        curves.append(pd.DataFrame(names | {"time": times, "cdf": fit.cdf(times, given=horizon)}))
        if likelihood == "conditional":
            scales = _scales(fit, row["scale_low"], row["scale_high"])
            profile = {"scale": scales, "log_likelihood": fit.profile(scales)}
            profiles.append(pd.DataFrame({"family": family} | profile))
    return {
        "fits": pd.DataFrame(rows),
        "curves": pd.concat(curves),
        "profiles": pd.concat(profiles),
    }


def _scales(fit: TruncatedFit, low: float, high: float) -> np.ndarray:
    """Dense about the lower limit, where the profile is steep, and reaching far to either side."""
    low = min(max(low, 1e-100), 1e100)
    unit = min(np.log(fit.scale / low), 1.0) if fit.scale > low else 1.0
    reach = max(np.log(min(high, 1e15 * low) / low) / unit, 1.0)
    steps = np.sinh(np.linspace(-np.arcsinh(2 if unit < 1 else 9), np.arcsinh(1.5 * reach), 41))
    return low * np.exp(unit * steps)
