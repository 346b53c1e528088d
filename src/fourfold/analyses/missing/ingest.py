from pathlib import Path

import numpy as np
import pandas as pd

from fourfold.analyses.columns import (
    Outcomes,
    combined,
    read_groups,
    read_outcomes,
    read_weights,
    with_shared_labels,
)
from fourfold.analyses.missing.settings import Settings
from fourfold.analyses.products import Ingested
from fourfold.bounds.tables.tallies import labelled, tally
from fourfold.bounds.tables.totals import clusters_by_stratum, survey_totals
from fourfold.inputs.records import Records, read_records


def ingest(settings: Settings, folder: Path) -> Ingested:
    """Counts by group; for a survey, totals by group, stratum and cluster."""
    columns = [*settings.outcome_columns(), *settings.design_columns()]
    columns += settings.by
    records = read_records(settings.data, folder, columns, numbers=[settings.weights])
    outcomes = read_outcomes(records, settings.outcome, settings.counts)
    groups = read_groups(records, settings.by)[outcomes.rows] if settings.by else None
    if settings.design_columns():
        table = _survey(settings, records, outcomes, groups)
    else:
        group, names = labelled("by", groups, len(outcomes.outcome))
        counts = tally(outcomes.outcome, group, len(names), counts=outcomes.counts)
        table = pd.DataFrame({"group": names} | counts if settings.by else counts)
    return Ingested(table, records.coding())


def _survey(
    settings: Settings,
    records: Records,
    outcomes: Outcomes,
    groups: pd.Categorical | None,
) -> pd.DataFrame:
    columns, sampled = [records.labels(name) for name in settings.strata], None
    strata = combined(columns) if columns else None
    if settings.data.where:
        strata, sampled = _whole_design(settings, records.unfiltered(), columns, len(records))
    cluster = records.labels(settings.cluster, private=True) if settings.cluster else None
    totals = survey_totals(
        outcomes.outcome,
        weights=read_weights(records, settings.weights, outcomes),
        strata=None if strata is None else strata[outcomes.rows],
        cluster=None if cluster is None else cluster[outcomes.rows],
        by=groups,
        counts=outcomes.counts,
    )
    if sampled is not None:
        totals["clusters_in_stratum"] = sampled[totals["stratum"]].to_numpy()
    lonely = totals["stratum"][totals["clusters_in_stratum"] == 1]
    if settings.strata and strata is not None and settings.single_cluster == "refuse":
        records.refuse(
            strata.isin(lonely),
            settings.strata[0],
            f"is a stratum with one {'cluster' if settings.cluster else 'record'}, "
            "so its variance is unknown",
            "Merge it with another, or set `single_cluster` to centre, average or certainty.",
        )
    return totals


def _whole_design(
    settings: Settings, whole: Records, kept: list[pd.Categorical], length: int
) -> tuple[pd.Categorical, pd.Series]:
    """The kept rows' strata, and each one's clusters in the whole file.

    The rows that `where` keeps are a domain of the survey. A cluster that has none of them
    was sampled all the same, and leaving it out would understate the variance.
    """
    names = [*settings.strata, *filter(None, [settings.cluster])]
    labels = [
        whole.labels(name, allow_missing=True, private=name == settings.cluster) for name in names
    ]
    counts = whole.across(settings.counts).sum(axis=1) if settings.counts else whole.counts
    placed: np.ndarray | slice = slice(None)
    if any(column.codes.min() < 0 for column in labels):
        placed = np.all([column.codes >= 0 for column in labels], axis=0)
    columns = [
        with_shared_labels([own, every[placed]]) for own, every in zip(kept, labels, strict=False)
    ]
    counts = counts[placed]
    strata = combined(
        columns or [pd.Categorical.from_codes(np.zeros(length + len(counts), np.int8), [""])]
    )
    cluster = labels[-1].codes[placed] if settings.cluster else None
    sampled = clusters_by_stratum(strata.codes[length:], cluster, counts)
    return strata[:length], pd.Series(sampled, strata.categories[: len(sampled)])
