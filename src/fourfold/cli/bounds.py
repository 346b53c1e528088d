"""The answer of `fourfold bounds`."""

from collections.abc import Sequence

from fourfold.bounds.tables.measures import MEASURES
from fourfold.bounds.tables.missing import Missing
from fourfold.core.errors import ArgumentError
from fourfold.core.formatting import count, fixed, interval, number, percent


def answer(counts: Sequence[int], level: float) -> str:
    if len(counts) == 3:
        lines = _one_table(Missing(*counts), level)
    elif len(counts) == 6:
        lines = _two_arms(Missing(*counts[:3]), Missing(*counts[3:]), level)
    else:
        raise ArgumentError(
            "Give three counts (events, nonevents, missing), or six for the treated and then the "
            f"control arm, not {len(counts)}."
        )
    return "\n".join(lines).replace("\u00a0", " ").replace("−", "-")


def _described(table: Missing) -> str:
    return (
        f"{count(table.events, 'event')}, {count(table.nonevents, 'nonevent')}, "
        f"{count(table.missing)} missing"
    )


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _one_table(table: Missing, level: float) -> list[str]:
    best = table.maximum_set()
    peak = fixed(table.corroboration(list(best)).max())
    limits = interval(table.confidence_interval(level))
    rows = [
        ["Bounds", interval(table.bounds()), "assume nothing about the missing"],
        [f"{percent(level)} interval", limits, "adds sampling error"],
        ["MCAR estimate", number(table.point_estimate()), "assumes missing completely at random"],
        ["Best corroborated", interval(best), f"corroboration {peak}"],
    ]
    return [f"The chance of the event, from {_described(table)}", "", *_aligned(rows)]


def _two_arms(treated: Missing, control: Missing, level: float) -> list[str]:
    from fourfold.bounds.tables.two_arm import TwoArm

    rows = [["", "Bounds", f"{percent(level)} interval", "MCAR estimate"]]
    for measure, scale in MEASURES.items():
        trial = TwoArm(treated=treated, control=control, measure=measure)
        ends = interval(trial.bounds()), interval(trial.confidence_interval(level))
        rows.append([scale.label.capitalize(), *ends, number(trial.point_estimate())])
    arms = [f"Treated: {_described(treated)}", f"Control: {_described(control)}"]
    return [*arms, "", *_aligned(rows)]
