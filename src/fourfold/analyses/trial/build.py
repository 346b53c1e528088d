import pandas as pd

from fourfold import Trial
from fourfold.analyses.trial.settings import Settings


def build_trial(settings: Settings, table: pd.DataFrame, visits: list[str] | None) -> Trial:
    """The arm column of `table` is categorical, with the reference first."""
    return Trial(
        table,
        subject=settings.subject,
        visit=settings.visit,
        visits=visits,
        arm=settings.arm.column,
        reference=table[settings.arm.column].cat.categories[0],
        outcome=settings.outcome.column,
        baseline=settings.baseline,
        covariates=settings.covariates,
    )
