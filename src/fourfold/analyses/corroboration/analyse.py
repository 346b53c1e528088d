"""Result tables for any setting of `fourfold.bounds`, by the exact and the normal method."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from fourfold.analyses.corroboration.settings import Corroborated
from fourfold.bounds.corroboration.identified import PartlyIdentified
from fourfold.bounds.tables.counted import CountedSetting
from fourfold.bounds.tables.counts import TooLargeError


def _methods(setting: PartlyIdentified) -> list[str]:
    return [method for method in ("exact", "normal") if method in setting.methods]


def _feasible(setting: PartlyIdentified, work: Callable[[str], Any]) -> Iterator[tuple[str, Any]]:
    """`work` by each method, less the exact one where two samples are too large for it."""
    for method in _methods(setting):
        with suppress(TooLargeError):
            yield method, work(method)


def theta_grid(setting: PartlyIdentified, points: int = 801) -> np.ndarray:
    """Spans all that is visibly corroborated, and holds the bounds themselves."""
    wide = setting.confidence_interval(0.9999)
    return np.union1d(np.linspace(*wide, points), setting.bounds())


def curve(setting: PartlyIdentified, theta: np.ndarray) -> pd.DataFrame:
    values = dict(_feasible(setting, lambda m: setting.corroboration(theta, method=m)))
    return pd.DataFrame({"theta": theta, **values})


def tests(setting: PartlyIdentified, settings: Corroborated) -> pd.DataFrame:
    done = _feasible(setting, lambda m: [vars(setting.test(t, method=m)) for t in settings.test])
    rows = [row for each in zip(*dict(done).values(), strict=True) for row in each]
    return pd.DataFrame(rows, columns=["theta", "method", "reject", "corroboration", "power"])


def level_sets(
    setting: PartlyIdentified, settings: Corroborated, rng: np.random.Generator
) -> pd.DataFrame:
    rows = []
    sets = dict(
        _feasible(setting, lambda m: [setting.level_set(h=h, method=m) for h in settings.h])
    )
    for index, h in enumerate(settings.h):
        for method in sets:
            step = settings.normal_step if method == "normal" else None
            assurance = setting.assurance(h=h, method=method, step=step, rng=rng).to_frame()
            ends = sets[method][index]
            rows.append(assurance.assign(method=method, low=ends.low, high=ends.high))
    if not rows:
        return pd.DataFrame(columns=["h", "method"])
    return pd.concat(rows, ignore_index=True).rename(columns={"value": "assurance"})


def headlines(setting: PartlyIdentified, settings: Corroborated) -> dict[str, Any]:
    method, best = next(_feasible(setting, lambda m: setting.maximum_set(method=m)))
    return {
        "bounds": setting.bounds(),
        "level": settings.level,
        "interval": setting.confidence_interval(settings.level),
        "maximum_set": best,
        "maximum_corroboration": setting.corroboration(list(best), method=method).max(),
        "maximum_method": method,
    }


def convergence(kind: type[CountedSetting], law: Any, sizes: Sequence[int]) -> pd.DataFrame:
    """Actual corroboration at each sample size, were `law` the true one."""
    low, high = kind.actual_bounds(law=law)
    margin = 1.5 / min(sizes) ** 0.5
    theta = np.linspace(max(low - margin, 0), min(high + margin, 1), 601)
    return pd.concat(
        pd.DataFrame(
            {
                "n": n,
                "theta": theta,
                "corroboration": kind.actual_corroboration(theta, law=law, n=n),
            }
        )
        for n in sizes
    )


def coverage(
    kind: type[CountedSetting], cases: Sequence[tuple[Any, int]], level: float
) -> pd.DataFrame:
    """Enumerated coverage of each interval method, for each (law, n)."""
    return pd.concat(
        kind.interval_coverage(law=law, n=n, level=level, method=method)
        .to_frame()
        .assign(case=case, n=n)
        for case, (law, n) in enumerate(cases, 1)
        for method in kind.interval_methods
    )
