"""Errors that are the user's to fix. They are shown as a message, never as a traceback."""

from typing import Any


class FourfoldError(ValueError):
    """Base of every error that fourfold raises on purpose."""


class ArgumentError(FourfoldError):
    """An argument of a library function is invalid or past a stated limit."""


class TooLargeError(ArgumentError):
    """An exact calculation would take too long. The message names the method to use."""


class FitError(FourfoldError):
    """A model cannot be fitted to these data."""


class DataError(FourfoldError):
    """A data file cannot be read, or holds a value that the study does not explain."""


class StudyError(FourfoldError):
    """The study file is invalid, or the study cannot be run as it stands."""


class RowError(ArgumentError):
    """A fault in the rows of a frame that `mask` marks. A file's reader can say where they are."""

    def __init__(self, mask: Any, column: str, values: str, problem: str, remedy: str) -> None:
        self.mask, self.column, self.problem, self.remedy = mask, column, problem, remedy
        super().__init__(f"Column {column!r}: {values}: {problem}. {remedy}")


class UnusedStrategyWarning(UserWarning):
    """A trial's patient has a strategy, but no intercurrent event for it to apply to."""
