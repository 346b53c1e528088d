import re
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fourfold import Trial
from fourfold.analyses.products import Ingested
from fourfold.analyses.trial.build import (
    as_in_data,
    build_trial,
    library_options,
    unused_strategies_reported,
)
from fourfold.analyses.trial.settings import Settings
from fourfold.core.errors import DataError, FourfoldError, RowError
from fourfold.inputs.records import Records, read_records
from fourfold.inputs.spelling import keys_of
from fourfold.inputs.vocabulary import Data

ADAM_MARKS = ["PARAMCD", "ABLFL", "DTYPE", "ANL01FL", "AVISITN"]
ADAM_SCORES = ["AVAL", "BASE"]
_DATE = re.compile(r"\d{4}-.{5}")  # as the reader spells one, so that its order is that of time


@unused_strategies_reported()
def ingest(settings: Settings, folder: Path) -> Ingested:
    files = _read(settings, folder)
    tables = [_patient_columns(settings, records) for records in files]
    tables[0] = tables[0].assign(**_visit_columns(settings, files[0]))
    if settings.subjects:
        _refuse_strangers(settings, files, tables[0])
    try:
        trial = _trial(settings, tables)
        table = _tidy(settings, trial)
        for assumption in settings.all_assumptions():
            trial.events(library_options(settings, assumption, table)["strategy"])
    except FourfoldError as error:
        if isinstance(error, RowError):  # its rows are the first file's and then the second's
            for records, mask in zip(files, np.split(error.mask, [len(files[0])]), strict=False):
                if error.column in records:
                    records.refuse(mask, error.column, error.problem, error.remedy)
        raise DataError(f"{files[0].file}: {error}") from None
    for reason, rows in trial.set_aside().items():
        files[0].note(settings.outcome.column, reason, np.arange(len(files[0])) < rows, "set aside")
    return Ingested(table, _coding(settings, files))


def _coding(settings: Settings, files: list[Records]) -> pd.DataFrame:
    """A blank is no missing value where it means that there was no event.

    Nor is it in ADaM's change at baseline. The section itself counts the missing outcomes.
    """
    coding = pd.concat([records.coding() for records in files], ignore_index=True)
    meant = [name for name in settings.label_columns() if name not in settings.all_covariates()]
    if (coding["meaning"] == "set aside").any():
        meant.append(settings.outcome.column)
    blank = (coding["meaning"] == "missing") & (coding["value"] == "")
    return coding[~(blank & coding["column"].isin(meant))]


def _read(settings: Settings, folder: Path) -> list[Records]:
    """The file of visits, and then any file of subjects. Patients' columns may be in either."""
    subject = list(filter(None, [settings.subject_column()]))
    own = [*subject, *filter(None, [settings.visit]), settings.outcome.column]
    traits = [settings.arm.column, *filter(None, [settings.baseline]), *settings.all_covariates()]
    traits += settings.label_columns()

    def read(data: Data, columns: list[str], optional: list[str], visit: str | None) -> Records:
        data = data.model_copy(update={"subject": subject or data.subject})
        return read_records(data, folder, columns, optional=optional, visit=visit)

    adam = [*ADAM_MARKS, *ADAM_SCORES]
    if not settings.subjects:
        return [read(settings.data, own + traits, adam, settings.visit)]
    return [
        read(settings.data, own, traits + adam, settings.visit),
        read(settings.subjects, subject, traits, None),
    ]


def _patient_columns(settings: Settings, records: Records) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    if subject := settings.subject_column():
        columns[subject] = records.labels(subject, private=True)
    if settings.arm.column in records:
        columns[settings.arm.column] = records.arms(settings.arm)
    if settings.baseline and settings.baseline in records:
        columns[settings.baseline] = records.variable(settings.baseline, settings.outcome.missing)
    for name in filter(records.__contains__, settings.all_covariates()):
        columns[name] = records.variable(name, factor=name in settings.factors)
    for name in filter(records.__contains__, settings.label_columns()):
        if name not in columns:
            columns[name] = records.labels(name, allow_missing=True)
    if settings.event_reason and settings.event_reason in columns:
        columns[settings.event_reason] = _shown_reasons(settings, records, pd.DataFrame(columns))
    return pd.DataFrame(columns)


def _shown_reasons(settings: Settings, records: Records, table: pd.DataFrame) -> pd.Categorical:
    """The section lists reasons, so a rare one is withheld unless the study names it."""
    column = str(settings.event_reason)
    reasons = pd.Categorical(table[column])
    assumptions = settings.all_assumptions()
    if any(each.reasons for each in assumptions):  # it must name every one that is listed
        return reasons
    deltas = [each.delta for each in assumptions]
    nested = [given for delta in deltas for given in delta.values() if isinstance(given, dict)]
    in_study = keys_of(chain(*nested, *deltas))
    named = reasons.categories[np.isin(keys_of(reasons.categories), in_study)]
    subject = settings.subject_column()
    once = ~table.duplicated([subject, column]).to_numpy() if subject else np.ones(len(table), bool)
    return records.shown(reasons, column, once.astype(int), named=list(named))


def _visit_columns(settings: Settings, records: Records) -> dict[str, Any]:
    outcome, codes = settings.outcome.column, settings.outcome.missing
    columns: dict[str, Any] = {
        name: pd.Series(records.cells(name)).mask(records.absent).replace(["", "NA", "."], None)
        for name in filter(records.__contains__, ADAM_MARKS)
        if name not in settings.all_covariates()
    }
    has_baseline_rows = "ABLFL" in records or settings.baseline_visit is not None
    if has_baseline_rows and settings.baseline in (None, "BASE"):
        if "AVAL" in records and outcome in ("CHG", "PCHG"):
            columns["AVAL"] = records.measurements("AVAL", codes)
        if "BASE" in records and "BASE" not in settings.all_covariates():
            columns["BASE"] = records.variable("BASE", codes)
    if settings.visit:
        columns[settings.visit] = records.labels(settings.visit, allow_missing=bool(columns))
    return columns | {outcome: records.measurements(outcome, codes)}


def _refuse_strangers(settings: Settings, files: list[Records], table: pd.DataFrame) -> None:
    """A patient is left out only by the subjects' `where`, and never by a slip in an id."""
    subject = str(settings.subject_column())
    known = files[1].unfiltered().labels(subject, private=True).categories
    strangers, remedy = ~table[subject].isin(known), "Add the patient there, or correct the id."
    files[0].refuse(strangers.to_numpy(), subject, f"is not in {files[1].file}", remedy)


def _trial(settings: Settings, tables: list[pd.DataFrame]) -> Trial:
    arms = [table[settings.arm.column] for table in tables if settings.arm.column in table]
    if not arms:
        raise DataError(f"neither file has the arm's column {settings.arm.column!r}.")
    read_as = settings.data.read_as | (settings.subjects.read_as if settings.subjects else {})
    said = [name for name in settings.all_covariates() if "number" in read_as.get(name, [])]
    return build_trial(
        settings,
        tables[0],
        subjects=tables[1] if settings.subjects else None,
        reference=arms[-1].cat.categories[0],
        baseline=settings.baseline,
        factors=settings.factors,
        numbers=[*settings.numbers, *said],
        **(_visits(settings, tables) if settings.visit else {}),
    )


def _visits(settings: Settings, tables: list[pd.DataFrame]) -> dict[str, Any]:
    """The library's options on visits. Wherever one is named, it gets the data's spelling."""
    options: dict[str, Any] = {}
    labels = list(tables[0][settings.visit].cat.categories)
    if settings.visits:
        options["visits"] = as_in_data(settings.visits, labels, "visits")
    elif all(_DATE.match(label) for label in labels):
        tables[0][settings.visit] = tables[0][settings.visit].cat.as_ordered()
    if (baseline := settings.baseline_visit) is not None:
        (options["baseline_visit"],) = as_in_data([baseline], labels, "baseline_visit")
    spelling = dict(zip(keys_of(labels), labels, strict=True))
    for table in (table for table in tables if settings.event_visit in table):
        named = table[settings.event_visit].cat.categories
        spelled = dict(zip(named, map(spelling.get, keys_of(named), named), strict=True))
        table[settings.event_visit] = table[settings.event_visit].astype(object).map(spelled)
    return options


def _tidy(settings: Settings, trial: Trial) -> pd.DataFrame:
    """Every patient and visit, absent or not, with the reference arm first and visits in order."""
    table, arm = trial.to_frame(settings.label_columns()), settings.arm.column
    table[arm] = pd.Categorical(table[arm], trial.arms)
    keys = [arm] if settings.subject_column() else list(table)
    return table.sort_values(keys, kind="stable", ignore_index=True)
