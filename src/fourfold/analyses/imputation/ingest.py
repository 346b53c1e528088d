from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from fourfold.analyses.imputation.layout import CLUSTER, REFERENCE, stratum_columns
from fourfold.analyses.imputation.settings import Settings
from fourfold.analyses.products import Ingested
from fourfold.core.errors import DataError, StudyError
from fourfold.inputs.records import Records, read_records
from fourfold.inputs.spelling import listing, quoted
from fourfold.inputs.vocabulary import Binary
from fourfold.regression.formula import parse_formula

MOST_RECORDS = 2_000_000


def ingest(settings: Settings, folder: Path) -> Ingested:
    analysis = parse_formula(settings.formula)
    formulas = [analysis, *(parse_formula(text, "imputation") for text in settings.imputation)]
    factors = [factor for formula in formulas for factor in formula.factors]
    names = list(dict.fromkeys([*(factor.column for factor in factors), *settings.auxiliary]))
    _check_named(settings, analysis.outcome.column, names)
    arm = [settings.arm.column] if settings.arm else []
    cluster = [settings.cluster] if settings.cluster else []
    records = read_records(settings.data, folder, [*names, *arm, *settings.strata, *cluster])
    if records.counts.sum() > MOST_RECORDS:
        raise DataError(
            f"{records.file} has {records.counts.sum():,} records; imputation takes at most"
            f" {MOST_RECORDS:,}."
        )

    labelled = {factor.column for factor in factors if factor.function == "C"}
    columns = {
        name: _code(records, settings, name, labelled=name in labelled)
        for name in names
        if name not in arm
    }
    for name, values in columns.items():
        if pd.isna(values).all():
            raise DataError(
                f"{records.file}, column {quoted(name)}: no value is observed. Check the "
                "column, or leave it out."
            )
    outcome = columns.get(analysis.outcome.column)
    if not isinstance(outcome, np.ndarray):
        labels = "" if outcome is None else f" ({listing(map(quoted, outcome.categories))})"
        raise DataError(
            f"{records.file}, column {quoted(analysis.outcome.column)}: the outcome holds labels"
            f"{labels}. Under `outcome`, say which are the `event` and which the `nonevent`."
        )
    if settings.arm:
        arms = columns[settings.arm.column] = records.arms(settings.arm)
        columns[REFERENCE] = arms.codes == 0
    columns |= {new: records.labels(name) for new, name in stratum_columns(settings).items()}
    if settings.cluster:
        columns[CLUSTER] = records.labels(settings.cluster, private=True).codes
    table = pd.DataFrame(columns).take(np.repeat(np.arange(len(records)), records.counts))
    return Ingested(table.sort_values(list(table), ignore_index=True), records.coding())


def _check_named(settings: Settings, outcome: str, names: list[str]) -> None:
    if settings.outcome and settings.outcome.column != outcome:
        raise StudyError(
            f"outcome is column {quoted(settings.outcome.column)}, but the formula's outcome is"
            f" {quoted(outcome)}. Code other columns under `binary`."
        )
    named = [*(spec.column for spec in settings.binary), *settings.missing]
    if settings.arm and not any(isinstance(shift.size, dict) for shift in settings.shifts):
        named.append(settings.arm.column)
    for name in named:
        if name not in names:
            raise StudyError(
                f"Column {quoted(name)} is in no formula. Add it or remove its setting."
            )


def _code(
    records: Records, settings: Settings, name: str, *, labelled: bool
) -> np.ndarray | pd.Categorical:
    """Events as 1 and 0, or else numbers, or else labels."""
    unstated = Binary(column=name, missing=settings.missing.get(name, []))
    spec = next((spec for spec in settings.coded() if spec.column == name), unstated)
    if spec.event or spec.nonevent or spec in settings.binary:
        return records.binary(spec)
    if not labelled:
        with suppress(DataError):  # yes and no go without saying
            return records.binary(spec)
        if records.is_numeric(name, spec.missing):
            return records.measurements(name, spec.missing)
    labels = records.labels(name, missing=spec.missing, allow_missing=True)
    if len(labels.categories) not in (0, 2):
        records.refuse(
            labels.isna(),
            name,
            f"is missing among the labels {listing(map(quoted, labels.categories))}, and only"
            " numbers and columns of two labels have an imputer",
            "Code the column under `binary`, or leave it out.",
        )
    return labels
