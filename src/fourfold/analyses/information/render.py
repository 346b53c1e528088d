import math

import pandas as pd

from fourfold.analyses.information import figures
from fourfold.analyses.information.settings import Settings
from fourfold.analyses.products import Results
from fourfold.core.formatting import listed, number, plain, round_number
from fourfold.publishing.section import Ref, Section

_MODELS = {  # the name, and the parameter and the statistic with a place for each setting
    "signed-exponential": (
        "Signed exponential",
        "the chance {probability} of a positive value, split at the sign",
    ),
    "two-normals": ("Two normals", "the first of two means, split at the second value"),
    "two-poissons": ("Two Poissons", "the first share of the means {means}, split at the total"),
    "normal-variance": (
        "Normal variance",
        "the variance {variance} of {n} values, split at their mean",
    ),
    "two-binomials": (
        "Two binomials",
        "the log odds ratio of groups of {sizes} with risks {probabilities}, split at the total",
    ),
    "right-truncation": (
        "Right truncation",
        "the rate {rate} of an exponential time, split at a truncation time whose rate is "
        "{truncation_rate} and whose law is taken as {truncation_law}",
    ),
}
_PARTS = {
    "Full": "full",
    "Conditional": "conditional",
    "Marginal": "marginal",
    "Generalized full": "generalized_full",
    "Generalized marginal": "generalized_marginal",
}
_ROUNDING = 1e-9


def _at_most(error: float) -> str:
    """A power of ten, and not so fine that it would differ between machines."""
    return round_number(10.0 ** math.ceil(math.log10(max(error, 1e-12))))


def render(settings: Settings, results: Results, section: Section) -> None:
    examples = results.tables["examples"].set_index("model")
    section.say(*_split(examples))
    _table(settings, examples, section)
    section.say(*_binomials(results))
    figures.loss(settings, results, section)
    ratio, limits = settings.pairs.odds_ratio, results.summary["pair_limits"]
    section.say(
        "Not conditioning can cost more. With one intercept for each matched pair, the nuisance "
        "parameters grow with the sample, and the ordinary maximum-likelihood estimate tends to "
        f"the square of the odds ratio: to {number(limits['unconditional'])} when the truth is "
        f"{plain(ratio)}. The conditional estimate tends to {number(limits['conditional'])} (",
        Ref("pairs"),
        "). Larger sets reduce any bias; more sets do not.",
    )
    figures.pairs(settings, results, section)
    sizes = listed(map(plain, settings.two_binomials.sizes))
    section.finding(
        f"Conditioning a 2×2 table with groups of {sizes} on its total gives up "
        f"{_share(examples.loc['two-binomials', 'lost_share'])} of the information, while in "
        f"matched pairs the unconditional estimate of an odds ratio of {plain(ratio)} tends to "
        f"{number(limits['unconditional'])}."
    )
    _offer(examples, section)


def _share(share: float) -> str:
    return f"{number(100 * share, 2)}%"


def _split(examples: pd.DataFrame) -> list[str | Ref]:
    ancillary = examples.drop("signed-exponential")
    free, lossy = (ancillary[(ancillary["marginal"] > 0) == side] for side in (False, True))
    losses = [
        f"{_share(share)} in the {model} model" for model, share in lossy["lost_share"].items()
    ]
    error = _at_most(examples["sum_error"].max())
    names = listed(free.index).replace("poisson", "Poisson")
    return [
        Ref("examples"),
        " splits the information in six models. Each part is computed from its own score, and the "
        f"parts match the whole, in the Fisher and in the generalized version, "
        f"to a relative error of at most {error}. The sign of a signed "
        "exponential is partially sufficient, so conditioning on it would lose everything. "
        f"Conditioning is free in the {names} models. It loses {listed(losses)}.",
    ]


def _table(settings: Settings, examples: pd.DataFrame, section: Section) -> None:
    def shown(value: object) -> str:
        if isinstance(value, tuple):
            return listed(map(plain, value))
        return plain(value) if isinstance(value, int | float) else str(value)

    described = [
        _MODELS[model][1].format_map({name: shown(value) for name, value in values.items()})
        for model, values in settings.examples().items()
    ]
    columns = {
        "Model": [_MODELS[model][0] for model in examples.index],
        "The statistic is": examples["ancillarity"],
        **{head: [number(part, 4) for part in examples[name]] for head, name in _PARTS.items()},
    }
    caption = f"Efficient information about, row by row: {'; '.join(described)}."
    section.table("examples", columns, caption, align="llrrrrr")


def _binomials(results: Results) -> list[str | Ref]:
    model, loss = results.summary["two-binomials"], results.tables["loss"]
    if model["marginal"]:
        text = (
            f"The total of the two binomials holds Fisher information {number(model['marginal'])}, "
            "which no unbiased estimating function can use: it falls to "
            f"{number(model['generalized_marginal'])}, within rounding, once polynomials in "
            f"the total up to degree {len(results.tables['degrees'])} are projected out ("
        )
    else:
        text = "At these risks the total of the two binomials holds no information of either kind ("
    ratio = loss["odds_ratio"][loss["lost_share"].idxmax()]
    worst = loss[loss["odds_ratio"] == ratio]
    shares = [
        f"{_share(row.lost_share)} with {plain(row.per_arm)} in each arm"
        for row in worst.iloc[sorted({0, len(worst) - 1})].itertuples()
    ]
    lost = f"At an odds ratio of {plain(ratio)}, the share lost is {listed(shares)}."
    return [text, Ref("loss"), f"). {lost}"]


def _offer(examples: pd.DataFrame, section: Section) -> None:
    error = examples["sum_error"].max()
    both = "Conditional plus marginal information, in six models"
    shown = f"within {_at_most(error)}"
    section.compare("parts-add-up", both, bool(error < _ROUNDING), shown=shown)
    for model, row in examples.iterrows():
        name = _MODELS[str(model)][0]
        for heading, part in _PARTS.items():
            key, label = f"{model}-{part.replace('_', '-')}", f"{name}: {heading.lower()}"
            section.compare(key, f"{label} information", row[part])
            if part in ("conditional", "marginal"):
                holds = bool(abs(row[part] / row["full"] - 1) < _ROUNDING)
                shown = f"{number(row[part], 4)} of {number(row['full'], 4)}"
                section.compare(f"{key}-is-full", f"{label} information", holds, shown=shown)
