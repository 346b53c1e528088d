from pathlib import Path

import numpy as np
import pandas as pd

from fourfold import Trial
from fourfold.analyses.products import Ingested
from fourfold.analyses.trial.build import build_trial
from fourfold.analyses.trial.labels import as_in_data
from fourfold.analyses.trial.settings import Settings, name_of
from fourfold.core.errors import DataError, FourfoldError, RowError
from fourfold.inputs.records import Records, read_records


def ingest(settings: Settings, folder: Path) -> Ingested:
    records = read_records(settings.data, folder, settings.columns())
    coded = _coded(settings, records)
    try:
        visits = None
        if settings.visits:
            visits = as_in_data(settings.visits, coded[settings.visit].cat.categories, "visits")
        trial = build_trial(settings, coded, visits)
        for strategy in [*map(name_of, settings.strategy), settings.tipping_strategy()]:
            trial.data.strategies(strategy)
    except FourfoldError as error:
        if isinstance(error, RowError):
            records.refuse(error.mask, error.column, error.problem, error.remedy)
        raise DataError(f"{records.file}: {error}") from None
    return Ingested(_tidy(settings, trial), records.coding())


def _coded(settings: Settings, records: Records) -> pd.DataFrame:
    columns: dict[str, object] = {settings.arm.column: records.arms(settings.arm)}
    if settings.subject:
        columns[settings.subject] = records.labels(settings.subject, private=True)
    if settings.visit:
        columns[settings.visit] = records.labels(settings.visit)
    for name in filter(None, (settings.outcome.column, settings.baseline)):
        columns[name] = records.measurements(name, settings.outcome.missing)
    for name in [*settings.covariates, *settings.strategy_columns()]:
        if (
            name in settings.covariates
            and name not in settings.factors
            and records.is_numeric(name)
        ):
            columns[name] = records.numbers(name, allow_missing=True)
        else:
            columns[name] = records.labels(name, allow_missing=True)
    return pd.DataFrame(columns)


def _tidy(settings: Settings, trial: Trial) -> pd.DataFrame:
    """Every patient and visit, absent or not, with the reference arm first and visits in order."""
    patients = pd.DataFrame(
        {name: trial.data.each_patient(name, required=False) for name in settings.patient_columns()}
    )
    table = patients.loc[patients.index.repeat(len(trial.data.visits))]
    if settings.subject:
        table.insert(0, settings.subject, trial.data.subjects[table.index])
    if settings.visit:
        table = table.assign(**{settings.visit: np.tile(trial.data.visits, len(patients))})
    table = table.assign(**{settings.outcome.column: trial.data.outcomes.ravel()})
    keys = [settings.arm.column] if settings.subject else list(table)
    return table.sort_values(keys, kind="stable", ignore_index=True)
