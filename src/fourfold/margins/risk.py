"""What known probability sums are worth, in Kullback–Leibler risk and in sample size."""

from typing import Any, TypedDict, Unpack

from numpy.typing import ArrayLike

from fourfold.core.types import Seed
from fourfold.margins.answers import HarmfulSizes, RequiredSize, Risk, RiskRatio
from fourfold.margins.comparison import Comparison, sample_size
from fourfold.margins.knowledge import Known
from fourfold.margins.models import true_model


class Options(TypedDict, total=False):
    """See `kl_risk`."""

    method: str | None
    empty: str
    replicates: int | None
    rng: Seed


def kl_risk(
    counts: ArrayLike,
    n: int,
    *,
    known: Known = None,
    sums: Any = None,
    method: str | None = None,
    empty: str = "uniform",
    replicates: int | None = None,
    rng: Seed = None,
) -> Risk:
    """The risk of the maximum likelihood estimate from a sample of `n`.

    The truth is `margin_estimate(counts, known=known, sums=sums)`; `known=None` is the full model.
    `method` is "exact", "expansion" or "simulation": by default exact, unless both margins are
    known. `empty` says what becomes of a group that a sample misses: its sum is spread evenly
    ("uniform"), put on its rarest cell ("worst") or scored as no loss ("zero"), or the sample is
    left out ("discard").
    """
    model = true_model(counts, known, sums)
    comparison = Comparison(model, method=method, empty=empty, replicates=replicates, rng=rng)
    return comparison.risk(sample_size(n))


def risk_ratio(
    counts: ArrayLike, n: int, *, known: Known, sums: Any = None, **options: Unpack[Options]
) -> RiskRatio:
    """The submodel's risk over the full model's. Options are those of `kl_risk`."""
    return Comparison(true_model(counts, known, sums), **options).ratio(sample_size(n))


def required_sample_size(
    counts: ArrayLike, n: int, *, known: Known, sums: Any = None, **options: Unpack[Options]
) -> RequiredSize:
    """The size from which the submodel matches the full model at `n`. Options as for `kl_risk`."""
    return Comparison(true_model(counts, known, sums), **options).required_size(sample_size(n))


def harmful_sizes(
    counts: ArrayLike, *, known: Known, sums: Any = None, **options: Unpack[Options]
) -> HarmfulSizes:
    """The sample sizes at which using the sums raises the risk. Options as for `kl_risk`."""
    return Comparison(true_model(counts, known, sums), **options).harmful_sizes()
