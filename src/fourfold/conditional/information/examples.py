"""Six models with a statistic T to condition on, each as its scores on the nodes of a sum.

The full, conditional and marginal scores are each differentiated from their own density, so that
the parts of the information come out separately.
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from fourfold.conditional.ratios.strata import Strata
from fourfold.core import arguments
from fourfold.core.arguments import one_of, whole_number
from fourfold.core.errors import ArgumentError

MAX_GROUP = 10_000
_LEAST, _MOST = 1e-6, 1e6

Score = np.ndarray | float


class Scores(NamedTuple):
    """Arrays that broadcast to the shape of `weights`."""

    ancillarity: str
    weights: np.ndarray
    statistic: np.ndarray
    full: np.ndarray
    conditional: Score
    marginal: Score
    nuisance: Sequence[np.ndarray] | None  # None: every function of T
    complete: bool = True  # whether the laws of T, as the nuisance varies, are a complete family


def _gauss(centres: Sequence[float], squares: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """Three nodes and weights, exact to degree 5, from a law's orthogonal polynomials."""
    nodes, vectors = np.linalg.eigh(np.diag(centres) + np.diag(np.sqrt(squares), -1))
    return nodes, vectors[0] ** 2


_NORMAL = _gauss([0, 0, 0], [1, 2])


def _poisson(mean: float) -> tuple[np.ndarray, np.ndarray]:
    """Less its mean."""
    return _gauss([0, 1, 2], [mean, 2 * mean])


def _gamma(shape: float) -> tuple[np.ndarray, np.ndarray]:
    """Less its mean."""
    return _gauss([0, 2, 4], [shape, 2 * (shape + 1)])


def _independent(*rules: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, ...]:
    (first, first_weights), (second, second_weights) = rules
    return first[:, None], second[None, :], np.outer(first_weights, second_weights)


def signed_exponential(*, probability: float = 0.3, rate: float = 1.0) -> Scores:
    """X is positive with chance γ, |X| is exponential, and T is the sign."""
    gamma = float(arguments.within("probability", probability, _LEAST, 1 - _LEAST))
    rate = float(arguments.within("rate", rate, _LEAST, _MOST))
    sign = np.array([0.0, 1.0]), np.array([1 - gamma, gamma])
    positive, excess, weights = _independent(sign, _gamma(1))
    full = np.where(positive, 1 / gamma, -1 / (1 - gamma))
    marginal = (positive - gamma) / (gamma * (1 - gamma))
    return Scores(
        "partially sufficient", weights, positive, full, 0.0, marginal, [-excess / rate], False
    )


def two_normals(*, means: Sequence[float] = (0.0, 1.0)) -> Scores:
    """Y and T have variance 1 and means γ and γ + λ. The scores depend on the errors alone."""
    arguments.within("means", means, -1e300, 1e300, (2,))
    first, second, weights = _independent(_NORMAL, _NORMAL)
    return Scores(
        "R-, C- and A-ancillary", weights, second, first + second, first, second, [second]
    )


def two_poissons(*, means: Sequence[float] = (2.0, 3.0)) -> Scores:
    """γ is the first count's share of the mean λ of the total T."""
    one, two = arguments.within("means", means, _LEAST, _MOST, (2,))
    first, second, weights = _independent(_poisson(one), _poisson(two))
    total, gamma, rest = first + second, one / (one + two), two / (one + two)
    conditional = (first - gamma * total) / (gamma * rest)
    full = first / gamma - second / rest
    return Scores("S-ancillary", weights, total, full, conditional, 0.0, [total / (one + two)])


def normal_variance(*, n: int = 10, variance: float = 1.0) -> Scores:
    """γ is the variance of n normal values, and T is their mean."""
    n = whole_number("n", n, least=1, most=10**9)
    gamma = float(arguments.within("variance", variance, _LEAST, _MOST))
    mean, excess, weights = _independent(_NORMAL, _gamma((n - 1) / 2))
    within = n - 1 + 2 * excess  # the sum of squares about the mean, over γ
    full = (within + mean**2 - n) / (2 * gamma)
    marginal = (mean**2 - 1) / (2 * gamma)
    return Scores("C-ancillary", weights, mean, full, excess / gamma, marginal, [mean])


def binomial_law(size: int, chance: float) -> tuple[np.ndarray, np.ndarray]:
    """The counts that are not negligible, and their probabilities."""
    counts, mode = np.arange(size + 1.0), np.floor([size * chance])
    law = Strata(np.array([[0.0], [size]]), np.zeros(1), np.ones(1))
    owner = np.zeros(size + 1, int)
    weights = np.exp(law.log_weights(special.logit(chance), mode, owner, counts - mode))
    kept = weights > 1e-40
    return counts[kept], weights[kept] / weights.sum()


def two_binomials(
    *, sizes: Sequence[int] = (10, 10), probabilities: Sequence[float] = (0.2, 0.5)
) -> Scores:
    """γ is the log odds ratio of the second group to the first, and T is the total."""
    groups = arguments.within("sizes", arguments.counts("sizes", sizes), 1, MAX_GROUP, (2,))
    chances = arguments.within("probabilities", probabilities, _LEAST, 1 - _LEAST, (2,))
    first, second, weights = _independent(*map(binomial_law, groups.astype(int), chances))
    total = first + second
    place = (total - total.min()).astype(np.intp)
    full = second - groups[1] * chances[1]
    by_total = [np.bincount(place.ravel(), part.ravel()) for part in (weights * full, weights)]
    marginal = np.divide(*by_total)[place]  # the derivative of log Σ C C exp(γu), less n₂p₂
    conditional = second - (groups[1] * chances[1] + marginal)
    return Scores(
        "C-ancillary", weights, total, full, conditional, marginal, [total - groups @ chances]
    )


def right_truncation(
    *,
    rate: float = 1.0,
    truncation_rate: float = 1.0,
    truncation_law: Literal["unspecified", "exponential", "known"] = "unspecified",
) -> Scores:
    """Y is exponential with rate γ and seen only if Y ≤ T, which is truly exponential too.

    `truncation_law` is what the analyst assumes about T.
    """
    gamma = float(arguments.within("rate", rate, _LEAST, _MOST))
    eta = float(arguments.within("truncation_rate", truncation_rate, _LEAST, _MOST))
    if not _LEAST <= gamma / eta <= _MOST:
        raise ArgumentError("rate and truncation_rate must be within a factor of a million.")
    # The trapezoid rule in log t, and Gauss and Legendre's in y given t.
    t = np.exp(np.arange(np.log(1e-8 / (gamma + eta)), np.log(60 / eta), 0.2))[:, None]
    nodes, shares = np.polynomial.legendre.leggauss(40)
    span = np.minimum(t, 50 / gamma)
    y = span * (nodes + 1) / 2
    weights = t * span * shares * np.exp(-gamma * y - eta * t)
    of_cdf = t * np.exp(-gamma * t) / -np.expm1(-gamma * t)
    of_seen = 1 / gamma - 1 / (gamma + eta)  # the derivative of log P(Y ≤ T)
    assumed = {
        "unspecified": ("A-ancillary", None),
        "exponential": ("C-ancillary", [1 / eta + 1 / (gamma + eta) - t]),
        "known": ("not ancillary", []),
    }
    ancillarity, nuisance = assumed[one_of("truncation_law", truncation_law, assumed)]
    scores = 1 / (gamma + eta) - y, 1 / gamma - y - of_cdf, of_cdf - of_seen
    complete = truncation_law != "known"
    return Scores(ancillarity, weights / weights.sum(), t, *scores, nuisance, complete)


EXAMPLES: dict[str, Callable[..., Scores]] = {
    "signed-exponential": signed_exponential,
    "two-normals": two_normals,
    "two-poissons": two_poissons,
    "normal-variance": normal_variance,
    "two-binomials": two_binomials,
    "right-truncation": right_truncation,
}
